// Package booking makes reservations on PostgreSQL, inside your own transaction, so
// that nothing is ever booked twice. You can book a named room, any room of a pool,
// or a quantity of a stock. A room is anything that one party at a time can have: a
// table, a seat, a car, a doctor.
//
// # Booking
//
// Install the tables with package schema, and make a [Store]. Then [Store.Book] takes a
// room for a [Range], [Store.BookLinked] takes several at once, [Store.Move] changes the
// time or the rooms, and [Store.Cancel] gives them back. Each call is one statement, and
// runs on the [Querier] that you give it: a transaction, a connection or a connection pool.
// [FromSQL] turns a database/sql transaction into a Querier. Details.Buffer blocks extra
// time around a reservation, as for cleaning.
//
// A Store holds your settings: the schema's name, a limit on waiting, and a rule that says
// which rooms may be booked together. [Store.For] gives it a tenant, such as one hotel of
// many, which has its own rooms and reservations. The functions [Book], [BookLinked],
// [Move] and [Cancel] use the zero Store. They suit a first program. After that, call
// a Store, so that every call gets your settings.
//
// # Which call books it
//
//   - One named room, or several together: [Store.Book], [Store.BookLinked].
//   - Any free room of a pool, or seats together: [Store.BookAny], with [Runs].
//   - A quantity of a stock: [Store.BookStock].
//   - Named rooms on many dates: [Store.BookSeries].
//   - Several things that must all succeed: [Store.BookAll]. Each [Request] names rooms,
//     a choice of rooms, or a stock.
//   - Many requests that each need their own answer: [Store.BookEach] for an import, and a
//     [Batcher] for concurrent callers.
//
// # Changing a reservation
//
// A change names the [Version] that you last saw, so two people who edit one reservation
// cannot overwrite each other. [Store.Lock] keeps others from changing a list of
// reservations while you check it and act on it.
//
// [Store.Split] divides a reservation, so that you can move only the rest of a stay.
// [Store.MoveAll] moves reservations into each other's places, and [Store.Swap] does that
// for two. [Store.MoveSeries] and [Store.CancelSeries] act on one date of a series and on
// those that follow it.
//
// # Checkout
//
// With Details.Hold, a reservation is a hold: it expires unless you call [Store.Confirm]
// in time. [Store.ConfirmLate] also confirms an expired hold, if it still fits. With
// Details.IdempotencyKey, any booking call is safe to repeat.
//
// An order is several reservations that are paid for together. Hold it with
// [Store.BookAll]. Then [Store.ConfirmAll], [Store.ConfirmLateAll], [Store.ExtendAll],
// [Store.ReleaseAll] and [Store.CancelAll] act on all of it or on none.
//
// # Stocks
//
// A stock is sold by count: places in a class, doubles in a hotel, tickets. Make one with
// [Store.DefineStock], and sell it with [Store.BookStock]. [Store.Move] can give such a
// reservation another stock, or a room at check-in. [Store.Allot] sets an allotment, which is
// a lower limit on sales for some dates, such as a season. [Store.StopSelling] closes a night.
// A Store with IgnoreAllotments is bound by neither, and nor is a calendar that is synced.
//
// A quantity of 0 means:
//
//	BookStock's quantity    ErrInvalid
//	Request.Quantity        one
//	Choice.Count            one room or group; ErrInvalid in a move that would lose rooms
//	Change.Quantity         as many as it has now
//	Allotment.Quantity      none for sale; WholeStock lifts an allotment
//	DefineStock's capacity  none for sale
//
// # Reading
//
// [Store.Available] says which of some requests could be booked. [Store.Free] and
// [Store.FreeByRoom] say when rooms are free, [Store.FreeRooms] which, and [Store.Left] how
// many. [Store.Get], [Store.Reservations] and [Store.History] say what has been booked, and
// [Store.List] gives one page of reservations.
//
// Package calendar turns rules and opening hours in local time into ranges. Package ical
// syncs a room or a stock with an outside calendar.
//
// # Housekeeping
//
// No background job is needed for correctness. [Store.Reap] records expired holds,
// [Store.PurgeInBatches] deletes old reservations, and [Store.Verify] checks the tables for overlaps
// and for edits by hand, which [Store.RepairDrift] mends. The command cmd/booking runs each
// of them. [Store.Delete], [Store.DeleteOwner] and [Store.DeleteTenant] erase personal data.
//
// With schema.SetOutbox on, each change stores a [Notice], and [Store.Drain] hands it to
// your application exactly once. [Store.By] records who made a change, and why.
//
// # Errors
//
// A refusal, such as [ErrAlreadyBooked], is an answer and not a failure. The call has
// changed nothing, and your transaction can go on to try another room. [ErrDeadlock] and
// [ErrSerialization] do end the transaction, and [Retry] runs it again. [Code] names an
// error for logs and replies.
//
// # Promises
//
//   - A room never has two live (held or confirmed) reservations that overlap.
//   - A sale for a future time never exceeds its stock's capacity, or an allotment that
//     binds it. [ErrSoldOut] means that too little was left.
//   - A call does to the library's tables what it names, once, or fails, on every driver and behind a pooler.
//     After any error but [ErrCommitUnknown], a write has not happened.
//   - A tenant's Store sees and changes only that tenant.
//   - Time that is cancelled, deleted or no longer held can be booked at once.
//   - Bookings of one room wait for each other only if their times overlap, or they have
//     the same idempotency key or allotment.
//   - At READ COMMITTED, transactions that each make one call do not deadlock, except
//     rarely beside MoveAll, MoveSeries and Swap.
//
// docs/correctness.md has the promises in full, and says how each is tested.
//
// # Limits
//
// Input past a limit gives [ErrInvalid]. So does text with a NUL or with broken UTF-8.
//
//	room, pool, stock           200 bytes
//	tenant, owner, actor        200 bytes
//	idempotency key             255 bytes
//	title, ref, reason          1,000 bytes
//	metadata                    64 KiB, nested 100 deep, with numbers that fit jsonb
//	rooms in a reservation      100
//	rooms in a pool or search   10,000
//	groups in a choice          10,000, of 10,000 different rooms
//	reservations in a page      1,000
//	dates in a series           1,000, and 32 MiB of metadata and room buffers
//	requests or moves in a call 1,000, and 32 MiB as JSON; equal choices count once
//	reservations in an order    1,000, and 32 MiB of room buffers or of choices
//	allotments in a call        1,000
//	capacity, quantity          1,000,000
//	times                       the years 1 to 9999, to the microsecond
package booking
