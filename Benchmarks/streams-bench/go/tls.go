// crypto/tls, with a certificate on the P-256 curve.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os/exec"
	"strings"

	. "benchmarks/gokit"
)

// secured returns what wraps a connection at each end. Like CoTLS on OpenSSL 3.0, they agree on keys by X25519 and
// use no tickets. Go's default adds ML-KEM, which would slow its handshake.
func secured() (asServer, asClient func(net.Conn) net.Conn) {
	pem := Must(exec.Command("openssl", strings.Fields(
		"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=bench "+
			"-addext subjectAltName=IP:127.0.0.1 -keyout -")...).Output())
	config := &tls.Config{
		Certificates:           []tls.Certificate{Must(tls.X509KeyPair(pem, pem))},
		RootCAs:                x509.NewCertPool(),
		ServerName:             "127.0.0.1",
		CurvePreferences:       []tls.CurveID{tls.X25519},
		SessionTicketsDisabled: true,
	}
	config.RootCAs.AppendCertsFromPEM(pem)
	return func(conn net.Conn) net.Conn { return tls.Server(conn, config) },
		func(conn net.Conn) net.Conn { return tls.Client(conn, config) }
}

func securePairs() func() pair {
	asServer, asClient := secured()
	return func() pair {
		plain := connectedPair()
		ends := pair{asClient(plain.client), asServer(plain.server)}
		served := make(chan error)
		go func() { served <- ends.server.(*tls.Conn).Handshake() }()
		Must(0, ends.client.(*tls.Conn).Handshake())
		return Must(ends, <-served)
	}
}

func tlsBulk() Figure {
	const count = 6000
	ends, piece := securePairs()(), make([]byte, 64<<10)
	return Measure(count*64, "ns", count*len(piece), func() int {
		go func() {
			for range count {
				Must(ends.client.Write(piece))
			}
			closeWrite(ends.client)
		}()
		return countBytes(ends.server)
	})
}

func tlsLines() Figure { return exchangeLines(securePairs(), 32_000) }

func tlsHandshakes() Figure {
	asServer, asClient := secured()
	return timeConnections(300, asServer, asClient)
}
