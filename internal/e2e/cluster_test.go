//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/results/store"
)

// nodeVariable names a configuration file, and makes the test binary a NATS server that can be killed.
const nodeVariable = "ARDPROBE_TEST_NATS_CONFIG"

func serveAsNode(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		panic(err)
	}
	node, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	node.ConfigureLogger()
	node.Start()
	// The pipe closes if the test dies.
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func (d *desk) startNode(name, address, cluster string) *process {
	self, err := os.Executable()
	d.check(err)
	config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream { store_dir: %q }\n%s", name, address, filepath.Join(d.folder, name), cluster)
	cmd := exec.Command(self)
	cmd.Env = []string{nodeVariable + "=" + d.write(name+".conf", []byte(config))}
	_, err = cmd.StdinPipe()
	d.check(err)
	node := d.start(cmd)
	node.stderr.Await(d, "Server is ready")
	return node
}

func (d *desk) startCluster() (nodes map[string]*process, urls string) {
	routes, addresses := []string{freeAddress(), freeAddress(), freeAddress()}, []string{freeAddress(), freeAddress(), freeAddress()}
	nodes = map[string]*process{}
	for i, name := range []string{"n1", "n2", "n3"} {
		cluster := fmt.Sprintf(`cluster { name: test, listen: %q, routes: ["nats://%s"] }`, routes[i], strings.Join(routes, `", "nats://`))
		nodes[name] = d.startNode(name, addresses[i], cluster)
	}
	return nodes, "nats://" + strings.Join(addresses, ",nats://")
}

func TestAFleetOutlivesAWorkerANodeAndItsCoordinator(t *testing.T) {
	// Each of three workers holds a batch open, whichever it is dealt.
	d := newDesk(t, fleettest.Sites{Size: 3 * store.BatchSize, Held: func(i int) bool { return i%store.BatchSize >= 30 }})
	nodes, urls := d.startCluster()
	operator := fleettest.NewOperator(t, urls)
	operator.Streams(t)
	workers := []*process{d.worker("--nats", urls, "--name", "a"), d.worker("--nats", urls, "--name", "b")}
	coordinator := d.run("--nats", urls, "--workers", "0")
	victim := d.worker("--nats", urls, "--name", "victim")
	d.web.AwaitHeld(t, 3*8)
	d.awaitRows(3 * 30)

	leader := ""
	for _, name := range operator.Streams(t) {
		stream, err := operator.Stream(t.Context(), name)
		d.check(err)
		if info := stream.CachedInfo(); info.Config.Replicas != 3 {
			t.Errorf("%s has %d replicas", name, info.Config.Replicas)
		} else if strings.HasSuffix(name, "-results") {
			leader = info.Cluster.Leader
		}
	}
	victim.kill()
	nodes[leader].kill()
	d.web.Release()
	d.awaitRows(3*30 + 1)
	coordinator.kill()

	rows := d.finishes(d.run("--nats", urls, "--workers", "0"), "resuming run 1")
	fleettest.Mentions(t, rows, `"worker":"a-`, `"worker":"b-`, `"worker":"victim-`)
	operator.CheckEmpty(t)
	for _, worker := range workers {
		worker.signal(syscall.SIGTERM).exits(exitDone)
	}
}

func TestAKilledWorkersBatchGoesToAnother(t *testing.T) {
	d := newDesk(t, halfHeld)
	url := fleettest.StartNATS(t).ClientURL()
	coordinator, victim := d.run("--nats", url, "--workers", "0"), d.worker("--nats", url, "--name", "victim")
	d.awaitRows(20)
	victim.kill()
	d.web.Release()
	d.worker("--nats", url, "--name", "heir")
	if rows := d.finishes(coordinator); strings.Count(rows, `"worker":"heir-`) != 20 {
		t.Errorf("want 20 rows from each worker:\n%s", rows)
	}
}

func TestARunResumesWhenTheQueuesDataIsGone(t *testing.T) {
	d := newDesk(t, halfHeld)
	address := freeAddress()
	worker := d.worker("--nats", address)
	worker.stderr.Await(t, "NATS does not answer yet")
	node := d.startNode("first", address, "")
	coordinator := d.run("--nats", address, "--workers", "0")
	d.awaitRows(20)
	coordinator.kill()
	node.kill()
	d.web.Release()

	d.run("--nats", address, "--workers", "0").exits(exitUnfinished, "cannot reach NATS at "+address)
	d.startNode("second", address, "")
	d.finishes(d.run("--nats", address, "--workers", "0"), "resuming run 1: 20 of 40")
	fleettest.NewOperator(t, address).CheckEmpty(t)
}

func TestWorkersStartNothingWhileTheCoordinatorIsAway(t *testing.T) {
	d := newDesk(t, halfHeld)
	url := fleettest.StartNATS(t).ClientURL()
	coordinator, worker := d.run("--nats", url, "--workers", "0"), d.worker("--nats", url)
	d.web.AwaitHeld(t, 8)
	coordinator.kill()
	worker.stderr.Await(t, "the coordinator is silent")
	d.web.Release()
	fleettest.Await(t, "the worker to finish what it had begun", func() bool { return d.web.Traffic().RequestsByHost[d.web.Name(27)] == 4 })
	if requests := d.web.Traffic().RequestsByHost[d.web.Name(39)]; requests > 0 {
		t.Errorf("the last domain got %d requests", requests)
	}
	d.finishes(d.run("--nats", url, "--workers", "0"))
}

func TestCoordinatorAndWorkerServeMetrics(t *testing.T) {
	d := newDesk(t, halfHeld)
	url, ofRun, ofWorker := fleettest.StartNATS(t).ClientURL(), freeAddress(), freeAddress()
	d.run("--nats", url, "--workers", "0", "--metrics", ofRun)
	d.worker("--nats", url, "--metrics", strings.TrimPrefix(ofWorker, "127.0.0.1"))
	d.awaitRows(20)
	for address, want := range map[string][]string{
		ofRun:    {"ardprobe_run_domains 40", `ardprobe_run_rows{status="serving"} 2`, "ardprobe_run_workers 1", "ardprobe_run_batches_leased 1"},
		ofWorker: {"ardprobe_worker_results_total 20", "ardprobe_worker_slots 8"},
	} {
		fleettest.Await(t, fmt.Sprint(want), func() bool {
			response, err := http.Get("http://" + address + "/metrics")
			d.check(err)
			defer response.Body.Close()
			page, _ := io.ReadAll(response.Body)
			return !slices.ContainsFunc(want, func(line string) bool { return !strings.Contains(string(page), line+"\n") })
		})
	}
}

func TestFleetFlagsAreChecked(t *testing.T) {
	d := newDesk(t, fleettest.Sites{Size: 1})
	d.run("--workers", "0").exits(exitBadInput, "needs --nats")
	d.run("--rate", "NaN").exits(exitBadInput, "--rate")
	d.run("--exclude", "missing.txt").exits(exitBadInput, "missing.txt")
	d.worker().exits(exitBadInput, "nats")
	d.worker("--nats", freeAddress(), "--name", "a\xffb").exits(exitBadInput, "--name")
	d.worker("--nats", freeAddress(), "--nats-creds", "missing.creds").exits(exitBadInput, "missing.creds")
}
