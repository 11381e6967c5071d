package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
)

func TestAHoldIsConfirmedAndCancelled(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.holdCar("09:00", "10:00").refused(404, "unknown_resource")
	f.get("/v1/resources/cars/availability"+query("09:00", "10:00")).refused(404, "unknown_resource")
	f.defineCars(`["van","coupe"]`)
	units := func(from, to string) []unit {
		return parse[availability](f.get("/v1/resources/cars/availability" + query(from, to)).is(200)).Units
	}

	created := f.holdCar("09:00", "10:00")
	held := created.reservation(201)
	assert.Equal(t, booking.Held, held.Status)
	assert.Equal(t, []string{"van"}, held.Rooms)
	assert.Equal(t, between("09:00", "10:00"), held.During)
	assert.WithinDuration(t, held.CreatedAt.Add(defaults.hold), held.HeldUntil, time.Minute)
	assert.Equal(t, held, f.get(created.header.Get("Location")).reservation(200))
	assert.Equal(t, []unit{{"coupe", "free"}, {"van", "taken"}}, units("09:59", "11:00"))
	assert.Equal(t, []unit{{"coupe", "free"}, {"van", "free"}}, units("10:00", "11:00"))

	assert.EqualValues(t, 1, f.post(confirmPath(held), `{"version":7}`).refused(409, "stale_version").CurrentVersion)
	assert.Equal(t, booking.Confirmed, f.post(confirmPath(held), `{"version":1}`).reservation(200).Status)
	f.post(confirmPath(held), `{"version":2}`).refused(409, "not_held")

	cancel := pathOf(held) + "/cancel"
	assert.EqualValues(t, 2, f.post(cancel, `{"version":1}`).refused(409, "stale_version").CurrentVersion)
	assert.Equal(t, booking.Cancelled, f.post(cancel, `{"version":2}`).reservation(200).Status)
	f.post(cancel, `{"version":3}`).refused(409, "cancelled")
	assert.Equal(t, []unit{{"coupe", "free"}, {"van", "free"}}, units("09:00", "10:00"))

	for _, id := range []string{"999", "0", "x", "99999999999999999999"} {
		f.get("/v1/reservations/"+id).refused(404, "not_found")
		f.post("/v1/holds/"+id+"/confirm", `{"version":1}`).refused(404, "not_found")
		f.post("/v1/reservations/"+id+"/cancel", `{"version":1}`).refused(404, "not_found")
		f.post("/v1/reservations/"+id+"/move", `{"version":1,"rooms":["A"]}`).refused(404, "not_found")
	}
}

func TestOneOfManyCallersGetsTheLastUnit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *config) { c.maxWait = patience })
	f.defineCars(`["van","coupe"]`)
	f.holdCar("09:00", "10:00").is(201)

	// The rival makes callers pile up, so that they set off together.
	rival := f.rival("coupe")
	replies := make(chan []reply, 1)
	go func() { replies <- together(50, func() reply { return f.holdCar("09:00", "10:00") }) }()
	f.untilBlocked()
	require.NoError(t, rival.Rollback(t.Context()))

	var won []string
	for _, r := range <-replies {
		if r.status == 201 {
			won = append(won, r.reservation(201).Rooms...)
		} else {
			r.refused(409, "no_inventory")
		}
	}
	assert.Equal(t, []string{"coupe"}, won)
	assert.True(t, parse[verifyReply](f.get("/internal/double-bookings").is(200)).OK)
}

func TestAnIdempotencyKeyBooksOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *config) { c.maxWait = patience })
	f.defineCars(`["van","coupe"]`)

	ids, replays := map[booking.ID]bool{}, 0
	for _, r := range together(20, func() reply { return f.holdCar("09:00", "10:00", idempotencyHeader, "order-1") }) {
		held := r.reservation(201)
		ids[held.ID] = true
		if held.Replayed {
			replays++
		}
	}
	assert.Len(t, ids, 1)
	assert.Equal(t, 19, replays)
	f.holdCar("09:00", "11:00", idempotencyHeader, "order-1").refused(422, "idempotency_key_reused")

	first := f.book("Review", "A", "09:00", "10:00", idempotencyHeader, "order-2").reservation(201)
	first.Replayed = true
	assert.Equal(t, first, f.book("Review", "A", "09:00", "10:00", idempotencyHeader, "order-2").reservation(201))
}

func TestRoomsAreBookedMovedAndListed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	list := func(more string) booking.Page {
		return parse[booking.Page](f.get("/v1/reservations" + query("00:00", "23:59") + more).is(200))
	}
	assert.JSONEq(t, `{"reservations":[]}`, f.get("/v1/reservations"+query("00:00", "23:59")).body)

	workshop := f.book("Workshop", "A+B", "09:00", "10:07").reservation(201)
	review := f.book("Review", "B", "10:07", "11:00").reservation(201)
	f.book("Party", "A+C", "12:00", "13:00").refused(422, "not_linkable")
	assert.Equal(t, &booking.ConflictError{Room: "B", During: workshop.During, With: workshop.ID},
		f.book("Late", "B+C", "08:00", "09:01").refused(409, "already_booked").Conflict)

	move := pathOf(review) + "/move"
	f.post(move, `{"version":1,`+times("10:06", "11:00")+`}`).refused(409, "already_booked")
	f.post(move, `{"version":1,"rooms":["A","C"]}`).refused(422, "not_linkable")
	assert.Equal(t, review.During, f.post(move, `{"version":1,"rooms":["C"]}`).reservation(200).During)
	assert.EqualValues(t, 2, f.post(move, `{"version":1,"rooms":["A"]}`).refused(409, "stale_version").CurrentVersion)
	review = f.post(move, `{"version":2,`+times("08:00", "09:30")+`}`).reservation(200)
	assert.Equal(t, []string{"C"}, review.Rooms)
	assert.Equal(t, between("08:00", "09:30"), review.During)

	first := list("&limit=1")
	assert.Equal(t, []booking.Reservation{review}, first.Reservations)
	assert.Equal(t, []booking.Reservation{workshop}, list("&after="+string(first.Next)).Reservations)
	assert.Equal(t, []booking.Reservation{workshop}, list("&room=B").Reservations)
	f.post(pathOf(workshop)+"/cancel", `{"version":1}`).is(200)
	assert.Equal(t, []booking.Reservation{review}, list("").Reservations)
}

func TestBadInputNamesItsField(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hour, long := times("09:00", "10:00"), strings.Repeat("x", 1001)
	check := func(field string, r reply) {
		t.Helper()
		p := r.refused(400, "invalid_request")
		assert.Equal(t, field, p.Field, p.Message)
		assert.True(t, strings.HasPrefix(p.Message, field+" "), p.Message)
	}
	for _, c := range []struct{ path, body, field string }{
		{"/v1/resources", ``, "body"},
		{"/v1/resources", `{"id":`, "body"},
		{"/v1/resources", `{} {}`, "body"},
		{"/v1/resources", `[]`, "body"},
		{"/v1/resources", "{\"id\":\"\xff\"}", "body"},
		{"/v1/resources", `{"colour":"red"}`, "colour"},
		{"/v1/resources", `{"units":["a"]}`, "id"},
		{"/v1/resources", `{"id":"\u0000","units":["a"]}`, "id"},
		{"/v1/resources", `{"id":"cars"}`, "units"},
		{"/v1/resources", `{"id":"cars","units":["a","a"]}`, "units"},
		{"/v1/resources", `{"id":"cars","units":[1]}`, "units"},
		{"/v1/holds", `{` + hour + `}`, "resource_id"},
		{"/v1/holds", `{"resource_id":"` + long + `",` + hour + `}`, "resource_id"},
		{"/v1/holds", `{"resource_id":"cars"}`, "from"},
		{"/v1/holds", `{"resource_id":"cars","from":"2027-06-07T09:00:00Z","to":"noon"}`, "to"},
		{"/v1/holds", `{"resource_id":"cars","from":"0000-06-07T09:00:00Z","to":"2027-06-07T09:00:00Z"}`, "from"},
		{"/v1/holds", `{"resource_id":"cars",` + times("10:00", "10:00") + `}`, "to"},
		{"/v1/holds/1/confirm", `{}`, "version"},
		{"/v1/holds/1/confirm", `{"version":"1"}`, "version"},
		{"/v1/reservations/1/cancel", `{"version":-1}`, "version"},
		{"/v1/reservations", `{` + hour + `}`, "rooms"},
		{"/v1/reservations", `{"rooms":["A"],"title":"` + long + `",` + hour + `}`, "title"},
		{"/v1/reservations/1/move", `{"version":1}`, "rooms"},
		{"/v1/reservations/1/move", `{"version":1,"rooms":[]}`, "rooms"},
		{"/v1/reservations/1/move", `{"version":1,"rooms":[""]}`, "rooms"},
		{"/v1/reservations/1/move", `{"version":1,"from":"2027-06-07T09:00:00Z"}`, "to"},
	} {
		check(c.field, f.post(c.path, c.body))
	}
	check(idempotencyHeader, f.holdCar("09:00", "10:00", idempotencyHeader, long))
	check(idempotencyHeader, f.book("", "A", "09:00", "10:00", idempotencyHeader, long))
	check("from", f.get("/v1/resources/cars/availability"))
	check("id", f.get("/v1/resources/%00/availability"+query("09:00", "10:00")))
	for _, param := range []string{"limit=x", "limit=1001", "after=x", "room=%00"} {
		field, _, _ := strings.Cut(param, "=")
		check(field, f.get("/v1/reservations"+query("09:00", "10:00")+"&"+param))
	}
}

func TestExpiredHoldsAreReapedOnRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *config) { c.hold = time.Millisecond })
	f.defineCars(`["van"]`)
	held := f.holdCar("09:00", "10:00").reservation(201)
	f.untilBodyHas(pathOf(held), `"status":"expired"`)

	f.post(confirmPath(held), `{"version":1}`).refused(409, "hold_expired")
	assert.JSONEq(t, `{"reaped":1}`, f.post("/internal/reap", "").is(200).body)
	assert.JSONEq(t, `{"reaped":0}`, f.post("/internal/reap", "").is(200).body)
}

func TestExpiredHoldsAreReapedInTheBackground(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *config) { c.hold, c.reapEvery = time.Millisecond, 20*time.Millisecond })
	f.defineCars(`["van"]`)
	held := f.holdCar("09:00", "10:00").reservation(201)

	f.untilBodyHas("/metrics", "\nbooking_holds_reaped_total 1\n")
	assert.EqualValues(t, 2, f.get(pathOf(held)).reservation(200).Version)
}

func TestDoubleBookingsAreReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.book("", "A", "09:00", "11:00").reservation(201)
	second := f.book("", "B", "10:00", "12:00").reservation(201)
	f.exec("alter table booking.reservation_room drop constraint no_overlap")
	f.exec("update booking.reservation_room set room = 'A' where room = 'B'")

	report := parse[verifyReply](f.get("/internal/double-bookings").is(200))
	assert.False(t, report.OK)
	assert.Equal(t, []booking.Overlap{{Room: "A", First: first.ID, Second: second.ID, During: between("10:00", "11:00")}}, report.Overlaps)
}

func TestMetricsCountByRouteAndNotByPath(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i := range 3 {
		f.get(fmt.Sprintf("/v1/reservations/%d", 7770+i)).is(404)
		f.do("BREW", fmt.Sprintf("/teapot/%d", i), "").is(404)
	}
	text := f.get("/metrics").is(200).body
	for _, line := range []string{
		`booking_http_requests_total{route="GET /health",status="200",error=""} 1`,
		`booking_http_requests_total{route="GET /v1/reservations/{id}",status="404",error="not_found"} 3`,
		`booking_http_requests_total{route="/",status="404",error="not_found"} 3`,
		`booking_http_request_duration_seconds_count{route="GET /v1/reservations/{id}"} 3`,
	} {
		assert.Contains(t, text, line+"\n")
	}
	assert.NotRegexp(t, "BREW|teapot|/777", text)
}

func TestAResourceWithACapacityIsSoldByCount(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hold := func(id string, quantity int) reply {
		return f.post("/v1/holds", fmt.Sprintf(
			`{"resource_id": %q, "quantity": %d, "from": "2100-06-07T09:00:00Z", "to": "2100-06-07T10:00:00Z"}`, id, quantity))
	}
	f.post("/v1/resources", `{"id": "yoga", "capacity": 5}`).is(201)
	held := hold("yoga", 3).reservation(201)
	assert.Equal(t, "yoga", held.Stock)
	assert.Equal(t, 3, held.Quantity)
	hold("yoga", 3).refused(409, "no_inventory")
	assert.Equal(t, "quantity", hold("yoga", -1).refused(400, "invalid_request").Field)
	left := f.get("/v1/resources/yoga/availability?from=2100-06-07T09:00:00Z&to=2100-06-07T12:00:00Z")
	assert.Equal(t, 2, parse[availability](left.is(200)).Left)

	assert.Contains(t, f.post("/v1/resources", `{"id": "yoga", "capacity": 2}`).refused(409, "capacity_in_use").Message, "2100-06-07T09:00")
	assert.Equal(t, "capacity", f.post("/v1/resources", `{"id": "yoga", "capacity": -1}`).refused(400, "invalid_request").Field)
	f.post("/v1/resources", `{"id": "yoga", "units": ["mat"]}`).refused(409, "other_kind")
	f.defineCars(`["van","coupe"]`)
	f.post("/v1/resources", `{"id": "cars", "capacity": 2}`).refused(409, "other_kind")
	assert.Equal(t, []string{"coupe", "van"}, hold("cars", 2).reservation(201).Rooms)
}

func TestARoomIsServedAsAFeed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	start := time.Now().Truncate(time.Hour)
	during := booking.MustRange(start, start.Add(time.Hour))
	for _, room := range []string{"A", "B"} {
		_, err := booking.Book(t.Context(), f.db, room, during, booking.Details{Title: "In " + room})
		require.NoError(t, err)
	}
	feed := f.get("/v1/rooms/A/calendar.ics").is(200)
	assert.Equal(t, "text/calendar; charset=utf-8", feed.header.Get("Content-Type"))
	events, err := ical.Read(strings.NewReader(feed.body), during, time.UTC)
	require.NoError(t, err)
	assert.Equal(t, []ical.Event{{Ref: "1@rooms.example", Title: "Busy", During: during}}, events)
	assert.Equal(t, "room", f.get("/v1/rooms/%00/calendar.ics").refused(400, "invalid_request").Field)
}

func TestAQuotedKeyIsItsContent(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.defineCars(`["van"]`)
	f.book("", "A", "09:00", "10:00", idempotencyHeader, `a"b`).is(201)
	assert.True(t, f.book("", "A", "09:00", "10:00", idempotencyHeader, `"a\"b"`).reservation(201).Replayed)
	f.holdCar("09:00", "10:00", idempotencyHeader, `"k"`).is(201)
	assert.True(t, f.holdCar("09:00", "10:00", idempotencyHeader, `k`).reservation(201).Replayed)
	for _, key := range []string{`"k`, `""`} {
		assert.Equal(t, idempotencyHeader, f.holdCar("11:00", "12:00", idempotencyHeader, key).refused(400, "invalid_request").Field)
	}
}

func TestByDefaultTheServiceLeavesAnApplicationsSchemaAlone(t *testing.T) {
	t.Parallel()
	db, start := testdb.Pool(t), time.Date(2027, 6, 7, 10, 0, 0, 0, time.UTC)
	theirs, err := booking.Book(t.Context(), db, "A", booking.MustRange(start, start.Add(time.Hour)), booking.Details{Hold: time.Microsecond})
	require.NoError(t, err)
	f := newFixtureOn(t, db, func(c *config) { c.schema, c.reapEvery = defaults.schema, tick })
	ours := booking.Store{Schema: defaults.schema}
	hold, err := ours.Book(t.Context(), f.db, "A", theirs.During, booking.Details{Hold: time.Microsecond})
	require.NoError(t, err)

	versionOf := func(s booking.Store, id booking.ID) booking.Version {
		r, err := s.Get(t.Context(), db, id)
		assert.NoError(t, err)
		return r.Version
	}
	require.Eventually(t, func() bool { return versionOf(ours, hold.ID) == 2 }, patience, tick, "it reaps its own holds")
	assert.Equal(t, theirs.Version, versionOf(booking.Store{}, theirs.ID))
}
