// Package booking makes reservations on PostgreSQL, inside the caller's own
// transaction, so that nothing is ever booked twice. A reservation is for a named
// room, for any room of a pool, or for a quantity of a stock. A room is anything
// that one party at a time can have: a table, a seat, a car, a doctor.
//
// # Booking
//
// Install the tables with package schema, and make a [Store]. Then [Store.Book] takes a room
// for a [Range], [Store.BookLinked] takes several at once, [Store.Move] changes the time or the
// rooms, and [Store.Cancel] gives them back. Each is one statement, run on the [Querier] that it is
// given: a transaction, a connection or a pool. [FromSQL] makes one of a
// database/sql transaction.
//
// A Store has the settings of an application: its schema, a limit on waiting, and a link rule, which
// says what rooms may be booked together. [Store.For] gives it a tenant, such as one hotel of many,
// whose rooms and reservations are apart from all others. The functions [Book], [BookLinked], [Move]
// and [Cancel] use the zero Store. They suit a first program; after that call a Store, so that every
// call gets those settings.
//
// A change names the [Version] that the caller last saw, so that two people who
// edit one reservation cannot overwrite each other. [Store.Lock] keeps others from changing a list while you check it and act on it.
// [Store.Split] divides a reservation, so that only the rest of a stay moves.
//
// # Which call books it
//
//   - One named room, or several together: [Store.Book], [Store.BookLinked].
//   - Any free room of a pool, or seats together: [Store.BookAny], with [Runs].
//   - A quantity of a stock: [Store.BookStock].
//   - Named rooms on many dates: [Store.BookSeries].
//   - Anything mixed, or several things that must all succeed: [Store.BookAll]. Each
//     [Request] names rooms, a choice or a stock, and one call does not deadlock as several can.
//   - Many requests that each need their own answer: [Store.BookEach] for an import, and a
//     [Batcher] for concurrent callers.
//
// # Checkout
//
// Details.Hold makes a reservation that expires unless [Store.Confirm] or
// [Store.ConfirmLate] follows. Details.IdempotencyKey makes any booking call safe to repeat.
//
// An order of several lines is held by [Store.BookAll]. [Store.ConfirmAll],
// [Store.ConfirmLateAll], [Store.ExtendAll], [Store.ReleaseAll] and
// [Store.CancelAll] then act on all of it or none.
//
// # Stocks
//
// [Store.DefineStock] and [Store.BookStock] sell by count, exactly: places in a
// class, doubles in a hotel, tickets. [Store.Move] can give such a reservation
// another stock, or a room at check-in. [Store.Allot] sells less for a season,
// [Store.StopSelling] closes a night, and Store.IgnoreAllotments records an overbooking.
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
// # Series and moving together
//
// [Store.MoveSeries] and [Store.CancelSeries] act on a date and those that follow. [Store.MoveAll]
// moves reservations into each other's places, and [Store.Swap] is its short form for two.
// Package calendar turns rules and opening hours in local time into ranges, and package ical
// syncs a room or a stock with an outside calendar.
//
// # Reading
//
// [Store.Available] says which of some requests could be booked. [Store.Free], [Store.FreeByRoom],
// [Store.FreeRooms] and [Store.Left] say when, where and how many. [Store.Get], [Store.List] and [Store.History] say what has been.
//
// # Housekeeping
//
// [Store.Reap] records expired holds, [Store.Purge] deletes ended reservations,
// and [Store.Verify] checks the guarantee. None is needed for correctness, and the
// command cmd/booking runs each. [Store.Delete], [Store.DeleteOwner] and [Store.DeleteTenant] erase.
//
// To learn whether someone has edited the tables by hand, call Verify. [Store.CheckDrift] gives
// only one of its counts, and [DriftQuery] and [Store.DriftQuery] are that count in SQL, for a
// monitor. [Store.RepairDrift] mends what they find.
//
// # Telling others
//
// With schema.SetOutbox on, each change files a [Notice], and [Store.Drain] hands it
// to the application exactly once. [Store.By] records who made a change, and why.
//
// # Errors
//
// A refusal, such as [ErrAlreadyBooked], is an answer and not a failure: the
// call has changed nothing, and the transaction can go on to try another room.
// [ErrDeadlock] and [ErrSerialization] do end the transaction; [Retry] runs it
// again. [Code] names an error for logs and replies.
//
// # Promises
//
// Here a rival is another open transaction that wants the same thing. A pick is a choice of
// free rooms, a set is the requests or moves of one call, and a lapsed hold is past its deadline.
//
//   - After any error but [ErrCommitUnknown], a write has not happened.
//   - A tenant's Store sees and changes only that tenant, in every call.
//   - A room never has two live reservations that overlap. A constraint enforces
//     this, for raw SQL too.
//   - A stock is never oversold, and never refuses a quantity that fits. For time
//     before a lowering of its capacity, only the highest capacity is guaranteed.
//   - An allotment refuses new sales, and evicts nobody. A write is refused if, at
//     some instant where it takes more than it had, the live quantities would pass
//     the allotment. A live hold can always be confirmed or extended; a lapsed one
//     is a new sale. Allot waits for sales that are still open, so those count too.
//   - A pick takes the best free room, unless an open transaction is really taking
//     it for an overlapping time. In a rush of many rivals a few may be passed over.
//   - Sold out was true at one instant of the call, counting the earlier requests
//     of its set. A cart's picks are tried in several orders, but not in all.
//   - Time that is cancelled, deleted or lapsed can be booked at once, with no
//     background job.
//   - Calls that do not overlap never wait for each other, even in one room,
//     unless they name the same reservation or idempotency key, or fall under one
//     allotment. Calls of Allot and DefineStock for one stock wait for each other,
//     whatever their dates. So do Allot and the sales of its stock, or of one of the
//     tenant's stocks that shares its lock, which one in 64 does. While Allot is
//     waiting, it delays a sale by about a second at most.
//   - A call that overlaps an open transaction waits for it, up to Store.MaxWait,
//     and gets the room if that transaction rolls back.
//   - A quantity that fits gets through, however large: a stream of smaller sales
//     does not starve it, unless their transactions stay open for half of
//     deadlock_timeout. The other exception is a set, which starts again when a rival
//     takes one of its rooms, or the last of a stock.
//   - Without MaxWait or a session's timeout there is no ErrBusy. MaxWait counts
//     from when a call first meets a rival, and includes retrying after a lost race.
//     With no rival, and no lock on a whole table, there is no ErrBusy. When the
//     time is up, the call tries once more before it gives ErrBusy.
//   - A statement timeout stops a call. So does a cancel, except that a server short
//     of processor time can take it for the end of a wait and go on to book. In a
//     transaction, roll back; outside one, an ended context gives ErrCommitUnknown.
//   - A refusal leaves no row, row lock, advisory lock, savepoint or changed
//     setting behind. But if BookEach books some requests, the allotments of the
//     refused ones stay locked too.
//   - At READ COMMITTED, transactions that each make one call do not deadlock.
//     Several calls in one transaction, or locks of your own, still can; take rooms
//     with [InRoomOrder] to avoid it. So, rarely, can MoveAll, MoveSeries and Swap.
//   - An order is one call, in whatever order its IDs come. When a lapsed line
//     has to pick again, it takes no room that another line could keep.
//   - Through a Batcher each caller gets an answer that it could have got alone,
//     and no open transaction stops requests without a rival from sharing statements.
//   - The outbox loses nothing: each committed version gives one notice, and a
//     reservation's notices come in the order of its versions.
//   - It works in every pgx query mode, behind PgBouncer in transaction mode, with
//     any search_path and time zone, and at every isolation level. Above READ
//     COMMITTED a call may give ErrSerialization.
//
// # Limits
//
// Input past a limit is [ErrInvalid]. So is text with a NUL or with broken UTF-8.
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
//	members of a set            1,000, and 32 MiB as JSON; equal choices count once
//	lines of an order           1,000, and 32 MiB of room buffers or of choices
//	allotments in a call        1,000
//	capacity, quantity          1,000,000
//	times                       the years 1 to 9999, to the microsecond
package booking
