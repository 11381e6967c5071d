package rooms

import (
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestTheConstraintHoldsForRawSQL(t *testing.T) {
	f := Setup(t)
	raw := Scalar[booking.ID](f, f.DB, RawBooking, "A", At(10), At(11))
	f.BlockedBy(raw, "A", 10, 11)
	f.Must(f.S.Move(f.Ctx, f.DB, raw, 1, booking.Change{During: Hours(10.5, 11.5)}))
	f.ErrorIs(booking.Classify(Failure(f.DB.Exec(f.Ctx, RawBooking, "A", At(11), At(12)))), booking.ErrAlreadyBooked)

	f.Exec("delete from booking.reservation where id = $1", raw)
	f.Book("A", 10, 12)
}

func TestTheSchemaRefusesRowsThatWouldEscapeTheConstraint(t *testing.T) {
	f := Setup(t)
	f.Book("A", 10, 11)
	for sql, code := range map[string]string{
		"update booking.reservation set ends_at = starts_at":                    pgerrcode.CheckViolation,
		"update booking.reservation set ends_at = starts_at - interval '1 h'":   pgerrcode.CheckViolation,
		"update booking.reservation set ends_at = 'infinity'":                   pgerrcode.CheckViolation,
		"update booking.reservation set starts_at = '-infinity'":                pgerrcode.CheckViolation,
		"update booking.reservation set starts_at = null":                       pgerrcode.CheckViolation,
		"update booking.reservation_room set ends_at = starts_at":               pgerrcode.CheckViolation,
		"update booking.reservation_room set ends_at = 'infinity'":              pgerrcode.CheckViolation,
		"update booking.reservation_room set starts_at = '-infinity'":           pgerrcode.CheckViolation,
		"update booking.reservation_room set held_until = live_from":            pgerrcode.CheckViolation,
		"update booking.reservation_room set guard = false":                     pgerrcode.CheckViolation,
		"update booking.reservation_room set tenant = 'other'":                  pgerrcode.ForeignKeyViolation,
		"update booking.reservation_room set reservation_id = reservation_id+1": pgerrcode.ForeignKeyViolation,
	} {
		var pgErr *pgconn.PgError
		f.ErrorAs(Failure(f.DB.Exec(f.Ctx, sql)), &pgErr, sql)
		f.Equal(code, pgErr.Code, sql)
	}
}

// On a server with the GiST rescan fault this sequence lets an index that
// queries can read lose live entries: a page with dead entries is probed, split,
// and probed again.
func TestAReadCannotMakeTheConstraintForget(t *testing.T) {
	f := Setup(t)
	const probed = 200
	byHash := Scalar[[]string](f, f.DB,
		`select array_agg(room order by hashtext('/' || room)) from unnest($1::text[]) room`, Numbered("R", probed+1))

	dead := f.Begin()
	for i := range 20 {
		f.Must(f.Booking(byHash[0], float64(-i-1), float64(-i))(dead))
	}
	f.NoError(dead.Rollback(f.Ctx))
	byHash, deadRoom := byHash[1:], byHash[0]
	for _, room := range byHash[:30] {
		f.Book(room, 10, 11)
	}

	reader := f.Begin()
	const probe = `select count(*) from booking.reservation_room
		where active and hashtext(tenant || '/' || room) = hashtext('/' || wanted)`
	f.NoError(Failure(reader.Exec(f.Ctx, `set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off`)))
	cursor := `declare probes cursor for select (` + probe + `) from unnest('{` + deadRoom + `,` + byHash[probed-10] + `}'::text[]) wanted`
	f.NotContains(Scalar[string](f, reader, "explain (format json) "+cursor), "no_overlap")
	f.NoError(Failure(reader.Exec(f.Ctx, cursor+"; fetch 1 from probes")))
	for _, room := range byHash[30:] {
		f.Must(f.Booking(room, 10, 11)(reader))
	}
	f.NoError(Failure(reader.Exec(f.Ctx, "fetch 1 from probes")))
	f.NoError(reader.Commit(f.Ctx))

	for _, room := range byHash {
		f.ErrorIs(booking.Classify(Failure(f.DB.Exec(f.Ctx, RawBooking, room, At(10), At(11)))), booking.ErrAlreadyBooked, room)
	}
}
