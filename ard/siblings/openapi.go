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
	jsonview.Index
	method, path string
	// pathServers is the servers member of the path item.
	pathServers jsonview.Value
}

func operations(paths jsonview.Value) iter.Seq[operation] {
	return func(yield func(operation) bool) {
		for name, pathItem := range paths.Members() {
			item := pathItem.Index()
			path, pathServers := string(name), item.Get("servers")
			for method, value := range item.Members() {
				if isMethod(string(method)) && value.Kind() == jsonview.Object &&
					!yield(operation{value.Index(), strings.ToUpper(string(method)), path, pathServers}) {
					return
				}
			}
		}
	}
}

func (c checker) openAPI(root jsonview.Index) {
	c.Need(root, "openapi", jsonview.String)
	info := c.Need(root, "info", jsonview.Object).Index()
	c.Need(info, "title", jsonview.String)
	c.Need(info, "version", jsonview.String)
	paths := c.Need(root, "paths", jsonview.Object)

	sells := false
	var unmarked, free []jsonview.Value
	secured := root.HasAny("security")
	for op := range operations(paths) {
		switch payment := op.Get(paymentInfo); {
		case payment.Exists():
			sells = true
			c.paidOperation(op, c.Is(payment, paymentInfo, jsonview.Object).Index())
		case op.Get("responses").Get("402").Exists():
			unmarked = append(unmarked, op.Value)
		case !secured && !op.HasAny("security"):
			free = append(free, op.Value)
		}
	}
	// The other rules are x402's, and do not bind an ordinary API.
	if !sells {
		return
	}
	if info.Exists() && info.Get("x-guidance").IsEmpty() {
		c.Add(ruleGuidance, info.Value, `x402 indexes ask for "x-guidance"; add a few sentences that tell an agent how to use the API`)
	}
	for _, op := range unmarked {
		c.Add(rulePaymentUnmarked, op, `the operation answers 402 but has no "`+paymentInfo+`"; add it, with "protocols" and "price"`)
	}
	for _, op := range free {
		c.Add(ruleFreeRoute, op, `indexes cannot tell that this operation is free; add "security": []`)
	}
}

func (c checker) paidOperation(op operation, payment jsonview.Index) {
	if responses := op.Get("responses"); !responses.Get("402").Exists() {
		c.Add(rulePaymentResponse, responses.Or(op.Value), `a paid operation must declare its challenge; add "402" to "responses"`)
	}
	if !payment.Exists() {
		return
	}
	if protocols := payment.Get("protocols"); !offersX402(protocols) {
		c.Add(rulePaymentProtocol, protocols.Or(payment.Value), `"protocols" does not list x402; write "protocols": [{"x402": {}}]`)
	}
	price := payment.Get("price").Index()
	if price.Kind() != jsonview.Object {
		c.Add(rulePaymentPrice, price.Or(payment.Value), `there is no "price" object; write "price": {"mode": "fixed", "currency": "USD", "amount": "0.01"}`)
		return
	}
	schema := audit.Schema{Log: c.Log, Missing: rulePaymentPrice, WrongType: rulePaymentPrice}
	schema.Need(price, "currency", jsonview.String)
	switch mode := price.Get("mode"); mode.Text() {
	case "fixed":
		c.amount(price, "amount")
	case "dynamic":
		if low, high := c.amount(price, "min"), c.amount(price, "max"); low != nil && high != nil && low.Cmp(high) > 0 {
			c.Add(rulePaymentPrice, price.Value, `"min" is above "max"; swap them`)
		}
	default:
		c.Add(rulePaymentPrice, mode.Or(price.Value), `"mode" is missing or unknown; write "fixed" with "amount", or "dynamic" with "min" and "max"`)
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
func (c checker) amount(price jsonview.Index, name string) *big.Rat {
	amount := price.Get(name)
	if !decimal.Match(amount.Bytes()) {
		c.Add(rulePaymentPrice, amount.Or(price.Value), `%q is missing or no decimal string; give US dollars in quotes, like "0.01"`, name)
		return nil
	}
	value, _ := new(big.Rat).SetString(amount.Text())
	return value
}
