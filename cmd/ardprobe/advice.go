package main

import (
	"errors"
	"fmt"

	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/domains/remote"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/bundle"
	"github.com/ardprobe/ardprobe/results/diff"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// advice names the flags that cure a library's errors, since libraries know no flags.
var advice = []struct {
	cause error
	text  string
}{
	{coordinator.ErrDiffers, "Add --new to start again; the unfinished run stays in the store. To resume it, use the flags and the version of ardprobe that began it"},
	{coordinator.ErrIdle, "Add --resume to go on with it, or --new to start again"},
	{coordinator.ErrNothingToResume, "Leave out --resume to begin a new run; 'ardprobe status' lists the runs"},
	{coordinator.ErrNoContact, "Add --contact URL"},
	{domains.ErrColumn, "--column chooses it, by header or by number"},
	{domains.ErrMember, "--column names another member"},
	{domains.ErrMembers, "--column chooses it"},
	{domains.ErrSheet, "Choose one with --column 'SHEET!' or --column 'SHEET!COLUMN'"},
	{remote.ErrPrivateAddress, "If you mean it, name its range with --allow-net"},
	{remote.ErrTimeout, "A longer --timeout may help"},
	{resolver.ErrHidesRecords, "Name another DNS server with --resolver, such as 1.1.1.1 or 8.8.8.8. The one built into a container's virtual machine is a common cause"},
	{resolver.ErrNoServer, "Check the network, or name a DNS server with --resolver. 'ardprobe demo' (make demo) needs no network"},
	{check.ErrFile, "For a file, use 'ardprobe validate FILE'"},
	{check.ErrFiltered, "Name another with --resolver"},
	{fetch.ErrProxy, "Check --proxy"},
	{health.ErrPrivateAddresses, "If the sites really are private, name their range with --allow-net"},
	{health.ErrFirewall, "If this network needs a proxy, name it with --proxy; if you did, check that it lets you through"},
	{store.ErrNoStore, "Name one with --db, or start with 'ardprobe run'"},
	{store.ErrBusy, "Wait for it, or name another store with --db"},
	{bundle.ErrUnfinished, finishOrChooseRun},
	{entries.ErrUnfinished, finishOrChooseRun},
	{bundle.ErrNotBundle, "'ardprobe export --format bundle' writes one"},
	{diff.ErrNotReport, "'ardprobe report --format json' writes one"},
	{report.ErrRecount, "Probe again, and give that --method to 'ardprobe run'"},
}

const finishOrChooseRun = "Finish it with 'ardprobe run', or name an earlier run with --run"

func withAdvice(err error) error {
	for _, a := range advice {
		if errors.Is(err, a.cause) {
			return fmt.Errorf("%w\n%s", err, a.text)
		}
	}
	return err
}
