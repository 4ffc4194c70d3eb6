//go:build unix

package coordinator_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"syscall"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/gctune"
	"github.com/ardprobe/ardprobe/queue/coordinator"
)

// BenchmarkScale sends made-up observations, one in a hundred of a publisher, from two workers through
// a NATS server that keeps them on disk, and into the store. All of these share the process, so its
// processor time and heap are upper bounds on the coordinator's. The heap's peak includes reading the
// list; the rates do not.
func BenchmarkScale(b *testing.B) {
	for _, millions := range []int{1, 10} {
		b.Run(fmt.Sprint(millions, "M"), func(b *testing.B) {
			for b.Loop() {
				measureScale(b, millions*1e6)
			}
		})
	}
}

func measureScale(b *testing.B, size int) {
	peakHeap := watchHeap()
	restore := gctune.ForList()
	s := beginOn(b, fleettest.StartWeb(b, fleettest.Sites{}), madeUpList(size), patient)
	restore()
	defer gctune.ForProbing(0)()
	url := fleettest.StartNATS(b).ClientURL()
	for _, name := range []string{"a", "b"} {
		defer s.join(url, s.worker(name, madeUp)).stop()
	}
	record := s.record()

	start, startCPU := time.Now(), processorTime()
	s.check(coordinator.Complete(b.Context(), s.writer, record, coordinator.Options{Queue: s.connect(url)}))
	b.ReportMetric(float64(size)/time.Since(start).Seconds(), "results/s")
	b.ReportMetric(float64(size)/(processorTime()-startCPU).Seconds(), "results/cpu-s")
	b.ReportMetric(float64(peakHeap())/(1<<20), "peak-heap-MiB")
	info, err := os.Stat(s.writer.Path())
	s.check(err)
	b.ReportMetric(float64(info.Size())/float64(size), "file-B/domain")
	if s.done() != size {
		b.Fatalf("%d rows of %d", s.done(), size)
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// watchHeap counts garbage too, until peak is called.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	highest := make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for seen := uint64(0); ; {
			metrics.Read(sample)
			seen = max(seen, sample[0].Value.Uint64())
			select {
			case highest <- seen:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-highest }
}
