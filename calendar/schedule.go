package calendar

import (
	"cmp"
	"fmt"
	"time"
)

// A schedule says which openings start on each day, in order.
type schedule struct {
	week   [7][]Opening
	closed daySet
	dated  map[day][]Opening
}

func (s schedule) on(d day) []Opening {
	if openings, ok := s.dated[d]; ok || s.closed[d] {
		return openings
	}
	return s.week[d.weekday()]
}

// schedule checks the dated openings, and lays them over the week.
func (h Hours) schedule(week [7][]Opening, closed daySet) (schedule, error) {
	s := schedule{week: week, closed: closed, dated: map[day][]Opening{}}
	if len(h.Dated) > maxDated {
		return s, invalid("Dated", fmt.Sprintf("has more than %d openings", maxDated))
	}
	for i, o := range h.Dated {
		field := fmt.Sprintf("Dated[%d]", i)
		if err := cmp.Or(o.Date.check(field+".Date"), o.From.check(field+".From"), o.To.check(field+".To")); err != nil {
			return s, err
		}
		d := o.Date.day()
		if closed[d] {
			return s, invalid(field+".Date", "is in Closed too: "+o.Date.String())
		}
		s.dated[d] = append(s.dated[d], Opening{From: o.From, To: o.To})
	}
	for _, openings := range s.dated {
		sortByStart(openings)
	}
	for _, o := range h.Dated {
		if err := s.checkDisjointAround(o.Date.day()); err != nil {
			return s, err
		}
	}
	return s, nil
}

// checkDisjointAround refuses a day's openings if they overlap each other, the night before or the morning after.
func (s schedule) checkDisjointAround(d day) error {
	var openUntil time.Duration
	for n := range day(3) {
		midnight := time.Duration(n) * fullDay
		for _, o := range s.on(d - 1 + n) {
			from, to := o.clocks()
			if midnight+from < openUntil {
				return invalid("Dated", fmt.Sprintf("makes openings overlap on %s at %s", (d-1+n).date(), o.From))
			}
			openUntil = midnight + to
		}
	}
	return nil
}
