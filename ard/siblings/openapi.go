package siblings

import (
	"iter"
	"math/big"
	"regexp"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const paymentInfo = "x-payment-info"

var (
	rulePaymentResponse = audit.Error("payment-response", 0)
	rulePaymentProtocol = audit.Error("payment-protocol", 0)
	rulePaymentPrice    = audit.Error("payment-price", 0)
	rulePaymentUnmarked = audit.Warning("payment-unmarked")
	ruleGuidance        = audit.Warning("guidance-missing")
	ruleFreeRoute       = audit.Warning("free-route-security")

	decimal = regexp.MustCompile(`^\d{1,30}(?:\.\d{1,30})?$`)
)

type operation struct {
	jsonview.Value
	method, path string
	// pathServers is the servers member of the path item.
	pathServers jsonview.Value
}

func operations(paths jsonview.Value) iter.Seq[operation] {
	return func(yield func(operation) bool) {
		for name, item := range paths.Members() {
			path, pathServers := string(name), item.Get("servers")
			for method, value := range item.Members() {
				if isMethod(string(method)) && value.Kind() == jsonview.Object &&
					!yield(operation{value, strings.ToUpper(string(method)), path, pathServers}) {
					return
				}
			}
		}
	}
}

func (c checker) openAPI(root jsonview.Value) {
	c.Need(root, "openapi", jsonview.String)
	info := c.Need(root, "info", jsonview.Object)
	c.Need(info, "title", jsonview.String)
	c.Need(info, "version", jsonview.String)
	paths := c.Need(root, "paths", jsonview.Object)

	sells := false
	for op := range operations(paths) {
		if payment := op.Get(paymentInfo); payment.Exists() {
			sells = true
			c.paidOperation(op, c.Is(payment, paymentInfo, jsonview.Object))
		}
	}
	// The other rules are x402's, and do not bind an ordinary API.
	if !sells {
		return
	}
	if info.Exists() && info.Get("x-guidance").IsEmpty() {
		c.Add(ruleGuidance, info, `x402 indexes ask for "x-guidance"; add a few sentences that tell an agent how to use the API`)
	}
	secured := root.Get("security").Exists()
	for op := range operations(paths) {
		switch {
		case op.Get(paymentInfo).Exists():
		case op.Get("responses").Get("402").Exists():
			c.Add(rulePaymentUnmarked, op.Value, `the operation answers 402 but has no "`+paymentInfo+`"; add it, with "protocols" and "price"`)
		case !secured && !op.Get("security").Exists():
			c.Add(ruleFreeRoute, op.Value, `indexes cannot tell that this operation is free; add "security": []`)
		}
	}
}

func (c checker) paidOperation(op operation, payment jsonview.Value) {
	if responses := op.Get("responses"); !responses.Get("402").Exists() {
		c.Add(rulePaymentResponse, responses.Or(op.Value), `a paid operation must declare its challenge; add "402" to "responses"`)
	}
	if !payment.Exists() {
		return
	}
	if protocols := payment.Get("protocols"); !offersX402(protocols) {
		c.Add(rulePaymentProtocol, protocols.Or(payment), `"protocols" does not list x402; write "protocols": [{"x402": {}}]`)
	}
	price := payment.Get("price")
	if price.Kind() != jsonview.Object {
		c.Add(rulePaymentPrice, price.Or(payment), `there is no "price" object; write "price": {"mode": "fixed", "currency": "USD", "amount": "0.01"}`)
		return
	}
	audit.Schema{Recorder: c.Recorder, Missing: rulePaymentPrice, WrongType: rulePaymentPrice}.Need(price, "currency", jsonview.String)
	switch mode := price.Get("mode"); mode.Text() {
	case "fixed":
		c.amount(price, "amount")
	case "dynamic":
		if low, high := c.amount(price, "min"), c.amount(price, "max"); low != nil && high != nil && low.Cmp(high) > 0 {
			c.Add(rulePaymentPrice, price, `"min" is above "max"; swap them`)
		}
	default:
		c.Add(rulePaymentPrice, mode.Or(price), `"mode" is missing or unknown; write "fixed" with "amount", or "dynamic" with "min" and "max"`)
	}
}

func offersX402(protocols jsonview.Value) bool {
	for protocol := range protocols.Elements() {
		if protocol.Text() == "x402" || protocol.Get("x402").Exists() {
			return true
		}
	}
	return false
}

// amount checks one figure of a price, and returns nil if it is at fault.
func (c checker) amount(price jsonview.Value, name string) *big.Rat {
	amount := price.Get(name)
	if !decimal.Match(amount.Bytes()) {
		c.Add(rulePaymentPrice, amount.Or(price), `%q is missing or no decimal string; give US dollars in quotes, like "0.01"`, name)
		return nil
	}
	value, _ := new(big.Rat).SetString(amount.Text())
	return value
}
