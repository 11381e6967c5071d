// Package suite has no code. Its folders hold the tests of package booking that need a server, by what they check:
//
//	rooms        booking, holding, picking and finding rooms, and bad input
//	stocks       stocks and allotments
//	sets         calls for many reservations: carts, orders, series and the Batcher
//	contention   waiting for rivals, bursts, timeouts and retries
//	cost         how much a call reads, and the plans that keep it so
//	admin        history, notices, erasing, drift, tenants and privileges
//	environment  query modes, poolers, drivers, Citus, and the manual
//
// They share package fixture.
package suite
