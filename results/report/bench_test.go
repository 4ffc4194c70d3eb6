package report

import (
	"flag"
	"io"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ardprobe/ardprobe/internal/browsertest"
)

var benchRows = flag.Int("rows", 200_000, "the number of domains in each run of BenchmarkBuild")

// BenchmarkBuild reports on the second of two runs whose lists differ by a tenth, trend included.
// One domain in 200 publishes.
func BenchmarkBuild(b *testing.B) {
	path := tempStore(b)
	writeMadeUp(b, path, *benchRows/10, *benchRows, 200)
	s, run := writeMadeUp(b, path, 0, *benchRows, 200)
	peak := watchHeap()
	for b.Loop() {
		if err := WriteJSON(io.Discard, build(b, s, run, Options{})); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(*benchRows*b.N)/b.Elapsed().Seconds(), "rows/s")
	b.ReportMetric(float64(peak())/(1<<20), "peak-heap-MiB")
}

// watchHeap samples the heap, garbage included, until the function that it returns is called.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	result := make(chan uint64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for {
			select {
			case result <- most:
				return
			case <-time.After(10 * time.Millisecond):
				metrics.Read(sample)
				most = max(most, sample[0].Value.Uint64())
			}
		}
	}()
	return func() uint64 { return <-result }
}

// BenchmarkPage loads a page of 50,000 publishers, sorts them, searches them and opens one's evidence.
func BenchmarkPage(b *testing.B) {
	s, run := writeMadeUp(b, tempStore(b), 0, 50_000, 1)
	r := build(b, s, run, Options{Evidence: true})
	url := fileURL(b, r)
	page := browsertest.Open(b, url)
	for b.Loop() {
		page.Load(url)
		page.Click(`[data-sort="domains"]`)
		page.Do(chromedp.SendKeys(chromedp.CSS("#search"), "49999"))
		page.Click(firstPublisher)
		page.Text("#evidence")
	}
	b.ReportMetric(float64(len(written(b, WriteHTML, r)))/(1<<20), "page-MiB")
}
