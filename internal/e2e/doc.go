// Package e2e tests the ardprobe program as its users run it: in real processes, with real signals,
// against a simulated web and real NATS servers on loopback.
package e2e
