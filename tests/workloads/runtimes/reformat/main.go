// usage: reformat SECONDS FOLDER PROFILE. Formats Go's own sources under Go's own profiler.
package main

import (
	"go/format"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"
)

func main() {
	seconds, _ := time.ParseDuration(os.Args[1] + "s")
	paths, _ := filepath.Glob(os.Args[2] + "/*.go")
	out, _ := os.Create(os.Args[3])
	pprof.StartCPUProfile(out)
	defer pprof.StopCPUProfile()
	for start, i := time.Now(), 0; time.Since(start) < seconds; i++ {
		source, _ := os.ReadFile(paths[i%len(paths)])
		format.Source(source)
	}
}
