# The DNS-SD route.

- domain: two-instances.test
  about: each instance is followed, with its own port and path
  dns:
    - '_ard._tcp.{d}. PTR Main\ shop._ard._tcp.{d}.'
    - "_ard._tcp.{d}. PTR lab._ard._tcp.{d}."
    - 'Main\ shop._ard._tcp.{d}. SRV 0 0 443 shop.{d}.'
    - "lab._ard._tcp.{d}. SRV 0 0 8443 lab.{d}."
    - 'lab._ard._tcp.{d}. TXT "txtvers=1" "PATH=/list?all=1" "path=/second"'
  hosts:
    "shop.{d}": {http: {/.well-known/ard.json: {body: "{entry a}"}}}
    "lab.{d}": {http: {"/list?all=1": {body: "{entry b}"}, /second: {never: true}}}
  want: {status: serving, found: [dns_sd], routes: {dns: absent}, entries: 2}
- domain: instance-without-site.test
  about: the domain itself needs no website
  addr: none
  dns: ["_ard._tcp.{d}. PTR a._ard._tcp.{d}.", "a._ard._tcp.{d}. SRV 0 0 443 a.{d}."]
  hosts: {"a.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}
  want: {status: serving, found: [dns_sd]}
- domain: other-txtvers.test
  about: an instance of another version is ignored
  dns: ["_ard._tcp.{d}. PTR a._ard._tcp.{d}.", "a._ard._tcp.{d}. SRV 0 0 443 a.{d}.", 'a._ard._tcp.{d}. TXT "txtvers=7"']
  hosts: {"a.{d}": {http: {"*": {body: "{manifest 1}", never: true}}}}
  want: {status: not_serving, routes: {dns_sd: absent}}
- domain: path-names-a-host.test
  about: a path that is not absolute could name another host
  dns: ["_ard._tcp.{d}. PTR a._ard._tcp.{d}.", "a._ard._tcp.{d}. SRV 0 0 443 {d}.", 'a._ard._tcp.{d}. TXT "path=@b.{d}/m"']
  hosts: {"b.{d}": {http: {"*": {body: "{manifest 1}", never: true}}}}
  want: {status: not_serving, routes: {dns_sd: broken}}
- domain: instance-without-host.test
  about: the instance has no SRV record
  dns: ["_ard._tcp.{d}. PTR a._ard._tcp.{d}."]
  want: {status: not_serving, routes: {dns_sd: broken, dns: absent}}
- domain: private-instance.test
  about: the guard holds for an instance's host
  dns: ["_ard._tcp.{d}. PTR a._ard._tcp.{d}.", "a._ard._tcp.{d}. SRV 0 0 443 a.{d}."]
  hosts: {"a.{d}": {addr: forbidden}}
  want: {status: not_serving, routes: {dns_sd: broken}}
- domain: instance-unseen.test
  about: the instance is in a zone that fails
  dns: ["_ard._tcp.{d}. PTR lame.{d}."]
  hosts: {"lame.{d}": {addr: servfail}}
  want: {status: unknown, routes: {dns_sd: unknown, dns: absent}}
