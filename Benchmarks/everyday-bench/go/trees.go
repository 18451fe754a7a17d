package main

import (
	"bufio"
	"bytes"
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

// matchesInWholeFile splits only a file that has a match.
func matchesInWholeFile(word, path string) (found []string) {
	text := Must(os.ReadFile(path))
	if !bytes.Contains(text, []byte(word)) {
		return nil
	}
	for index, line := range strings.Split(string(text), "\n") {
		if strings.Contains(line, word) {
			found = append(found, fmt.Sprintf("%s:%d:%s", path, index+1, line))
		}
	}
	return found
}

func matchesByLines(word, path string) (found []string) {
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
func matches(word, root string, inFile func(word, path string) []string) []string {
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
			found[index] = inFile(word, path)
			<-permits
		})
	}
	group.Wait()
	return slices.Concat(found...)
}

func search(inFile func(word, path string) []string) Figure {
	const rounds = 5
	return Measure(rounds*1_000_000, "ms", rounds*Must(strconv.Atoi(setting("CHECKSUM"))), func() (sum int) {
		for range rounds {
			for place, line := range matches("needle", setting("TREE"), inFile) {
				sum += (place + 1) * len(line)
			}
		}
		return sum
	})
}
