package resolver

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Several sockets spread a burst of replies over several receive buffers.
	socketsPerServer = 4
	receiveBuffer    = 2 << 20
	// A socket is replaced after this many queries, so that its port stays hard to guess.
	queriesPerSocket = 8192
	// A server that fails this often in a row is passed over for a while, if there is another.
	benchAfter = 30
	benchTime  = 10 * time.Second
)

// server is one recursive resolver, and the UDP sockets that all queries to it share.
type server struct {
	address      netip.AddrPort
	failures     atomic.Int32
	benchedUntil atomic.Int64
	// control is a question to which this server gives records. It has none unless it was checked.
	control     Question
	controlWire []byte
	// deniedFalselyAt is when it last denied the control.
	deniedFalselyAt atomic.Pointer[time.Time]
	// Since its last audit, denied says that it has denied something, and caught that it has kept
	// denying the control.
	denied, caught atomic.Bool
	// answersOddTypes says that it has replied to a question of an unassigned type. Some routers drop them all.
	answersOddTypes atomic.Bool

	mu      sync.Mutex
	sockets [socketsPerServer]*socket
	closed  bool
}

type socket struct {
	conn *net.UDPConn
	// These are guarded by the server's mutex.
	waiting map[uint16]delivery
	queries int
}

// delivery says where the replies to one query go.
type delivery struct {
	inbox chan<- packet
	query int
}

type packet struct {
	query  int
	server *server
	data   []byte
}

// ticket is a query's ID on a socket. Retransmissions keep it, so that a late reply still counts.
type ticket struct {
	server *server
	socket *socket
	id     uint16
}

// register reserves an ID. Queries of one lane share a socket, so that their replies are read together.
func (s *server) register(lane uint32, to delivery) (ticket, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ticket{}, net.ErrClosed
	}
	slot := &s.sockets[lane%socketsPerServer]
	if *slot == nil {
		conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(s.address))
		if err != nil {
			return ticket{}, err
		}
		_ = conn.SetReadBuffer(receiveBuffer)
		*slot = &socket{conn: conn, waiting: map[uint16]delivery{}}
		go s.read(*slot)
	}
	sock := *slot
	if sock.queries++; sock.queries == queriesPerSocket {
		*slot = nil
	}
	for {
		id := uint16(rand.Uint32())
		if _, taken := sock.waiting[id]; !taken {
			sock.waiting[id] = to
			return ticket{s, sock, id}, nil
		}
	}
}

// send treats an error as a lost packet. The socket is replaced, in case the machine's own address
// has changed.
func (t ticket) send(query []byte) {
	binary.BigEndian.PutUint16(query, t.id)
	if _, err := t.socket.conn.Write(query); err == nil {
		return
	}
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.socket.queries = queriesPerSocket
	for i, sock := range t.server.sockets {
		if sock == t.socket {
			t.server.sockets[i] = nil
		}
	}
}

func (t ticket) release() {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	delete(t.socket.waiting, t.id)
	if t.socket.queries == queriesPerSocket && len(t.socket.waiting) == 0 {
		_ = t.socket.conn.Close()
	}
}

func (s *server) read(sock *socket) {
	buffer := make([]byte, 4*ednsSize)
	for {
		n, err := sock.conn.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || n < headerSize {
			continue
		}
		s.mu.Lock()
		to, ok := sock.waiting[binary.BigEndian.Uint16(buffer)]
		s.mu.Unlock()
		if ok {
			select {
			case to.inbox <- packet{to.query, s, bytes.Clone(buffer[:n])}:
			default:
			}
		}
	}
}

func (s *server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, sock := range s.sockets {
		if sock != nil {
			_ = sock.conn.Close()
		}
	}
}

func (s *server) note(failed bool) {
	if !failed {
		s.failures.Store(0)
	} else if s.failures.Add(1)%benchAfter == 0 {
		s.benchedUntil.Store(time.Now().Add(benchTime).UnixNano())
	}
}

// pick returns the next server in rotation, skipping those that have kept failing.
func (r *Resolver) pick(turn uint32, now time.Time) *server {
	count := uint32(len(r.servers))
	for i := range count {
		if s := r.servers[(turn+i)%count]; s.benchedUntil.Load() < now.UnixNano() {
			return s
		}
	}
	return r.servers[turn%count]
}
