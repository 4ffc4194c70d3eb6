package main

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

const (
	resolverIP = "127.0.0.53"
	// dnsBuffer holds every query in flight, so the resolver loses none while it waits for a core.
	dnsBuffer = 32 << 20
)

// checkIsolated keeps a stray environment variable from reconfiguring the real machine.
func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	fresh := os.Getpid() == 1
	for _, i := range interfaces {
		fresh = fresh && i.Flags&net.FlagUp == 0
	}
	if !fresh {
		return errors.New("not in a fresh namespace; unset " + trialEnv)
	}
	return nil
}

// prepareNamespace makes the simulator this namespace's resolver and its whole web.
// The sockets are not closed on failure, since the process then ends.
func prepareNamespace() (s simweb.Sockets, err error) {
	const resolvConf = "resolv.conf"
	err = errors.Join(
		raiseLoopback(),
		os.WriteFile(resolvConf, []byte("nameserver "+resolverIP+"\n"), 0o600),
		os.NewSyscallError("mount /etc/resolv.conf", unix.Mount(resolvConf, "/etc/resolv.conf", "", unix.MS_BIND, "")),
		os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", 0, "")),
		os.WriteFile("/proc/sys/net/core/somaxconn", []byte("65535"), 0o600),
	)
	if err != nil {
		return s, err
	}
	resolver := net.ParseIP(resolverIP)
	if s.HTTP, err = net.ListenTCP("tcp4", &net.TCPAddr{Port: 80}); err != nil {
		return s, err
	}
	if s.HTTPS, err = net.ListenTCP("tcp4", &net.TCPAddr{Port: 443}); err != nil {
		return s, err
	}
	if s.DNSOverTCP, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: resolver, Port: 53}); err != nil {
		return s, err
	}
	if s.DNSOverUDP, err = net.ListenUDP("udp4", &net.UDPAddr{IP: resolver, Port: 53}); err != nil {
		return s, err
	}
	return s, forceReadBuffer(s.DNSOverUDP, dnsBuffer)
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer func() { _ = unix.Close(fd) }()
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo))
}

// forceReadBuffer goes past the system's limit, which SetReadBuffer cannot.
func forceReadBuffer(conn *net.UDPConn, size int) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var setErr error
	err = raw.Control(func(fd uintptr) { setErr = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size) })
	return errors.Join(err, os.NewSyscallError("enlarge the resolver's buffer", setErr))
}
