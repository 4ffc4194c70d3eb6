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
	{domains.ErrSheet, "Choose one with --column 'SHEET!' or --column 'SHEET!COLUMN'"},
	{remote.ErrPrivateAddress, "If you mean it, name its range with --allow-net"},
	{remote.ErrTimeout, "A longer --timeout may help"},
	{resolver.ErrNoServer, "Check the network, or name a DNS server with --resolver. 'ardprobe demo' (make demo) needs no network"},
	{check.ErrFiltered, "Name another with --resolver"},
	{fetch.ErrProxy, "Check --proxy"},
	{health.ErrPrivateAddresses, "If the sites really are private, name their range with --allow-net"},
	{health.ErrFirewall, "--proxy goes through a firewall's proxy"},
}

func withAdvice(err error) error {
	for _, a := range advice {
		if errors.Is(err, a.cause) {
			return fmt.Errorf("%w\n%s", err, a.text)
		}
	}
	return err
}
