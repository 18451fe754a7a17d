package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"

	. "benchmarks/gokit"
)

const fileSize = 3000

type person struct {
	ID     int      `json:"id"`
	Name   string   `json:"name"`
	Email  string   `json:"email"`
	Tags   []string `json:"tags"`
	Active bool     `json:"active"`
}

var personJSON = []byte(
	`{"id":123456,"name":"Example Name","email":"someone@example.com","tags":["one","two"],"active":true}`)

func readFiles(count, callers int) Figure {
	path := setting("FILE")
	return measureCalls(count, callers, fileSize, func() int { return len(Must(os.ReadFile(path))) })
}

func writeFile() Figure {
	path, contents := setting("MEMORY_FILE"), make([]byte, fileSize)
	return measureCalls(30_000, 1, 1, func() int { return Must(1, os.WriteFile(path, contents, 0o666)) })
}

func fileExists() Figure {
	path := setting("FILE")
	return measureCalls(100_000, 1, 1, func() int {
		_, err := os.Stat(path)
		return Must(1, err)
	})
}

func attributes() Figure {
	path := setting("FILE")
	return measureCalls(100_000, 1, fileSize, func() int { return int(Must(os.Lstat(path)).Size()) })
}

func decodePerson() (decoded person) {
	Must(0, json.Unmarshal(personJSON, &decoded))
	return decoded
}

func jsonDecode() Figure {
	return measureCalls(50_000, 1, 123456, func() int { return decodePerson().ID })
}

func jsonEncode() Figure {
	value := decodePerson()
	return measureCalls(200_000, 1, len(personJSON), func() int { return len(Must(json.Marshal(value))) })
}

// get keeps a connection for each caller. By default Go would keep two, and open the rest anew each time.
func get(count, callers int) Figure {
	url, client := setting("URL"), http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	return measureCalls(count, callers, len("Hello, World!"), func() int {
		response := Must(client.Get(url))
		defer response.Body.Close()
		return len(Must(io.ReadAll(response.Body)))
	})
}
