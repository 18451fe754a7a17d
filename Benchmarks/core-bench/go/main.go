package main

import . "benchmarks/gokit"

func main() {
	RunWorkload(map[string]func() Figure{
		"generator": generator, "treewalk": treewalk, "pingpong": pingpong,
		"pipeline": pipeline, "fanin": fanin, "select": selectFour,
		"spawn": spawn, "skynet": skynet, "ask": ask, "timeout": timeout,
		"parked": parked, "mutex": mutex, "mutex-held": mutexHeld, "broadcast": broadcast,
		"stages":      func() Figure { return stages(2_000, 100_000) },
		"stages-fine": func() Figure { return stages(100_000, 2_000) },
		"skew":        skew,
		"hog":         func() Figure { return lateness(hog) },
		"blocked":     func() Figure { return lateness(block) },
		"tail":        tail,
	})
}
