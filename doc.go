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
// Allotments and stops do not apply to a Store with IgnoreAllotments, or to ical.Sync.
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
// A rival is another open transaction that wants the same room, stock, reservation or key.
// A set is the requests or moves of one call, such as BookAll. docs/correctness.md says why
// these promises hold, how they are tested, and what their caveats are.
//
// What can be booked:
//
//   - A room never has two live (held or confirmed) reservations that overlap. A constraint
//     on the table reservation_room enforces this, also for plain SQL on that table.
//   - A stock is never oversold, and never refuses a quantity that fits. Once you lower its
//     capacity, bookings of earlier times are limited only by the highest that it has had.
//   - An allotment or a stop is exact. Sales and calls of Allot behave as if they ran one at
//     a time, and no sale exceeds the allotment that then binds it.
//   - An allotment evicts nobody, and a live hold can always be confirmed or extended.
//     Confirming an expired hold is a new sale.
//   - A [Choice] gets the best free room, unless a rival is taking that room for an overlapping
//     time. When many rivals want rooms from one choice, a few good rooms may be skipped.
//   - [ErrSoldOut] was true at one instant of the call, counting the earlier requests of its
//     set. The choices of a BookAll are tried in several orders, but not in all.
//   - Time that is cancelled, deleted or expired can be booked at once, with no background job.
//
// Waiting:
//
//   - A call waits for a rival whose time overlaps its own, for up to Store.MaxWait, and gets
//     the room if the rival rolls back.
//   - Calls for times that do not overlap do not wait for each other, even in one room, unless
//     they share a reservation, an idempotency key, an allotment or a synced event.
//   - Calls that change one stock's capacity, allotments or stops wait for each other. A stop
//     or an allotment also waits for the stock's open sales, but not for buyers who are still
//     queueing. docs/stocks.md has the two exceptions, and says how long a new sale is delayed.
//   - A stream of small sales does not starve a large one, unless their transactions stay open
//     for half of deadlock_timeout. A set is not protected in this way.
//   - A call gives [ErrBusy] only if you set MaxWait or a timeout in the session, and only
//     while a rival or a lock on a whole table is in its way.
//   - At READ COMMITTED, transactions that each make one call do not deadlock, except rarely
//     beside MoveAll, MoveSeries and Swap.
//
// Errors:
//
//   - A call does to the library's tables what it names, once, or fails. That holds for every
//     driver, wrapper, query mode and pooler. After any error but [ErrCommitUnknown], a write
//     has not happened.
//   - A refusal leaves no row, lock, savepoint or changed setting behind. But if BookEach books
//     some of its requests, the allotments of the refused ones stay locked too.
//   - A statement timeout always stops a call. A cancel does too, unless the server loses it.
//
// The rest:
//
//   - Ten times the work costs the server at most fifteen times as much, and what a call has no
//     need to read does not slow it. docs/performance.md lists the calls that fall short of that.
//   - A tenant's Store sees and changes only that tenant, in every call.
//   - Through a [Batcher], each caller gets an answer that it could have got alone. A request
//     that waits for a rival does not hold up the others.
//   - Each committed version gives one notice, if the outbox is on, and a reservation's notices
//     come in the order of its versions.
//   - All of this holds with any search_path and time zone, and at every isolation level.
//     Above READ COMMITTED a call may give [ErrSerialization].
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
