//go:build unix

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/ardprobe/ardprobe/internal/fleettest"
)

// login is how a client gets into a server.
type login struct {
	secret string
	// inURL comes before the @, and inEnvironment goes in ARDPROBE_NATS_AUTH.
	inURL, inEnvironment string
	flags                []string
}

const password = "correct-horse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func withNKey(d *desk, o *server.Options) login {
	user := must(nkeys.CreateUser())
	o.Nkeys = []*server.NkeyUser{{Nkey: must(user.PublicKey())}}
	seed := must(user.Seed())
	return login{secret: string(seed), flags: []string{"--nats-nkey", d.write("user.nk", seed)}}
}

func withCredentials(d *desk, o *server.Options) login {
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accounts := new(server.MemAccResolver)
	o.TrustedKeys, o.AccountResolver, o.SystemAccount = []string{must(operator.PublicKey())}, accounts, must(system.PublicKey())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = 1 << 30
	for _, claims := range []*jwt.AccountClaims{claims, jwt.NewAccountClaims(o.SystemAccount)} {
		d.check(accounts.Store(claims.Subject, must(claims.Encode(operator))))
	}
	seed := must(user.Seed())
	file := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), seed))
	return login{secret: string(seed), flags: []string{"--nats-creds", d.write("user.creds", file)}}
}

// withTLS uses one certificate as the authority, the server's and the client's.
func withTLS(d *desk, o *server.Options) login {
	public, private, err := ed25519.GenerateKey(nil)
	d.check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	o.TLSTimeout, o.TLSVerify = fleettest.Patience.Seconds(), true
	o.TLSConfig = &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(cert, key))}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	o.TLSConfig.ClientCAs.AppendCertsFromPEM(cert)
	certFile := d.write("cert.pem", cert)
	return login{secret: strings.Fields(string(key))[3], flags: []string{"--nats-ca", certFile, "--nats-cert", certFile, "--nats-key", d.write("key.pem", key)}}
}

func TestEveryLoginWorksAndNoSecretIsWrittenDown(t *testing.T) {
	t.Parallel()
	for name, secure := range map[string]func(*desk, *server.Options) login{
		"password in the URL": func(_ *desk, o *server.Options) login {
			o.Username, o.Password = "probe", password
			return login{secret: password, inURL: "probe:" + password + "@"}
		},
		"password in the environment": func(_ *desk, o *server.Options) login {
			o.Username, o.Password = "probe", password+":/,#"
			return login{secret: password, inEnvironment: "probe:" + o.Password}
		},
		"token in the URL": func(_ *desk, o *server.Options) login {
			o.Authorization = password
			return login{secret: password, inURL: password + "@"}
		},
		"token in the environment": func(_ *desk, o *server.Options) login {
			o.Authorization = password
			return login{secret: password, inEnvironment: password}
		},
		"NKey": withNKey, "credentials": withCredentials, "TLS": withTLS,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, fleettest.Sites{Size: 3})
			var l login
			address := fleettest.StartNATS(t, func(o *server.Options) {
				o.AuthTimeout = fleettest.Patience.Seconds()
				l = secure(d, o)
			}).Addr().String()
			refused := d.run("--nats", "nats://wrong-"+password+"@"+address).exits(exitUnfinished, "cannot reach NATS at "+address)

			d.env = append(d.env, "ARDPROBE_NATS_AUTH="+l.inEnvironment)
			flags := append([]string{"--nats", "nats://" + l.inURL + freeAddress(), "--nats", "nats://" + l.inURL + address}, l.flags...)
			proxy := strings.Replace(d.web.ProxyURL(), "//", "//me:"+password+"@", 1)
			worker, run := d.worker(append(flags, "--proxy", proxy)...), d.run(append(flags, "--workers", "0")...)
			written := d.finishes(run) + string(must(json.Marshal(d.record())))
			for _, p := range []*process{refused, run, worker.signal(syscall.SIGTERM).exits(exitDone)} {
				written += p.stdout.String() + p.stderr.String()
			}
			for _, path := range append(must(filepath.Glob(filepath.Join(d.folder, "probe-*"))), d.db()) {
				written += string(must(os.ReadFile(path)))
			}
			if strings.Contains(written, l.secret) || strings.Contains(written, password) {
				t.Error("a secret is in a log, the store or a report")
			}
		})
	}
}
