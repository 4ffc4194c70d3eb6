package coordinator_test

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/queue/coordinator"
)

func TestAServerThatGivesOneMessageARequestCarriesARun(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 30})
	url := fleettest.StartNATS(t, func(o *server.Options) { o.JetStreamLimits.MaxRequestBatch = 1 }).ClientURL()
	s.finishes(s.start(coordinator.Options{Queue: s.connect(url), Worker: s.worker("local")}))
}

func TestAMissingPermissionEndsTheRunOrTheWorker(t *testing.T) {
	for name, c := range map[string]struct{ user, denied, named string }{
		"creating the queue": {"coordinator", "$JS.API.STREAM.CREATE.>", "STREAM.CREATE"},
		"sending work":       {"coordinator", "ardprobe.*.work", ".work"},
		"taking results":     {"coordinator", "$JS.API.CONSUMER.MSG.NEXT.>", "MSG.NEXT"},
		"taking work":        {"worker", "$JS.API.CONSUMER.MSG.NEXT.>", "MSG.NEXT"},
		"sending results":    {"worker", "ardprobe.*.results", ".results"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fleettest.Sites{Size: 3})
			address := fleettest.StartNATS(t, func(o *server.Options) {
				for _, name := range []string{"coordinator", "worker"} {
					user := &server.User{Username: name, Password: "test"}
					if name == c.user {
						user.Permissions = &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{c.denied}}}
					}
					o.Users = append(o.Users, user)
				}
			}).Addr().String()
			tasks := map[string]*task{
				"coordinator": s.start(coordinator.Options{Queue: s.connect("nats://coordinator:test@" + address)}),
				"worker":      s.join("nats://worker:test@"+address, s.worker("remote")),
			}
			tasks[c.user].fails("Permissions Violation", c.named)
		})
	}
}
