package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	. "benchmarks/gokit"
)

func walk() Figure {
	const rounds = 50
	root, entries := setting("TREE"), rounds*Must(strconv.Atoi(setting("ENTRIES")))
	return Measure(entries, "ns", entries, func() (total int) {
		for range rounds {
			Must(0, filepath.WalkDir(root, func(_ string, _ fs.DirEntry, err error) error {
				total++
				return err
			}))
		}
		return total - rounds // for the root
	})
}

func matchesInFile(word, path string) (found []string) {
	file := Must(os.Open(path))
	defer file.Close()
	scanner := bufio.NewScanner(file)
	for number := 1; scanner.Scan(); number++ {
		if line := scanner.Text(); strings.Contains(line, word) {
			found = append(found, fmt.Sprintf("%s:%d:%s", path, number, line))
		}
	}
	return Must(found, scanner.Err())
}

// matches gives the lines under root that hold word, as "PATH:NUMBER:LINE", in the order of the walk.
func matches(word, root string) []string {
	var files []string
	Must(0, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	}))
	found, permits := make([][]string, len(files)), make(chan struct{}, 16)
	var group sync.WaitGroup
	for index, path := range files {
		permits <- struct{}{}
		group.Go(func() {
			found[index] = matchesInFile(word, path)
			<-permits
		})
	}
	group.Wait()
	return slices.Concat(found...)
}

func search() Figure {
	const rounds = 5
	return Measure(rounds*1_000_000, "ms", rounds*Must(strconv.Atoi(setting("CHECKSUM"))), func() (sum int) {
		for range rounds {
			for place, line := range matches("needle", setting("TREE")) {
				sum += (place + 1) * len(line)
			}
		}
		return sum
	})
}
