package main

/*
#cgo LDFLAGS: -lhiredis
#include <hiredis/hiredis.h>

static redisContext *connectTo(int port) { return redisConnect("127.0.0.1", port); }

// One crossing into C for each request.
static int ping(redisContext *context) {
	redisReply *reply = redisCommandArgv(context, 1, (const char *[]){"PING"}, NULL);
	int length = reply ? reply->len : 0;
	freeReplyObject(reply);
	return length;
}
*/
import "C"

import (
	. "benchmarks/gokit"
	"os"
	"strconv"
	"syscall"
)

func processorNanoseconds() int64 {
	var usage syscall.Rusage
	Must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func hiredis() Figure {
	const clients, each = 500, 200
	port := Must(strconv.Atoi(os.Getenv("REDIS_PORT")))
	var contexts [clients]*C.redisContext
	for i := range contexts {
		contexts[i] = C.connectTo(C.int(port))
		Verify(int(contexts[i].err), 0)
	}
	start := processorNanoseconds()
	sums := make(chan int, clients)
	for _, context := range contexts {
		go func() {
			sum := 0
			for range each {
				sum += int(C.ping(context))
			}
			sums <- sum
		}()
	}
	total := 0
	for range clients {
		total += <-sums
	}
	Verify(total, 4*each*clients)
	return Figure{Value: float64(processorNanoseconds()-start) / (each * clients), Unit: "ns"}
}

func main() {
	RunWorkload(map[string]func() Figure{"hiredis": hiredis})
}
