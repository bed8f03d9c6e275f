// Package generated holds the Go of each example in specs, as go generate writes it.
package generated

//go:generate go run ../cmd/lookupgen generate ../specs/orders/orders.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/clicks/clicks.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/daily/daily.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/shipping/shipping.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/triage/triage.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/baskets/baskets.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/features/features.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/stock/load.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/stock/priced.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/landing/landing.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/mirror/mirror.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/rates/rates.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/tips/trips.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/tips/tips.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/tips/receipts.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/members/signups.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/members/members.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/loyalty/loyalty.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/service/service.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/live/live.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/lake/bucket.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/lake/warehouse.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/lake/customers.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/sales/sales.yaml
//go:generate go run ../cmd/lookupgen generate ../specs/sales/repair.yaml
