package wire

import "strconv"

// A Member is a request of a set, with its JSON. Its wish is encoded separately, so that a large
// wish that many requests share is sent only once.
type Member struct {
	Request
	fieldsJSON, WishJSON string
}

// Encode returns q, which is [Request.Sealed], as a member of a set.
func (q Request) Encode() Member {
	return Member{Request: q, fieldsJSON: JSON(q), WishJSON: JSON(q.Wish())}
}

// A Set is requests that are ready to be sent together.
type Set struct {
	Requests       []Request
	Fields, Wishes List
	wishNumbers    map[string]int
}

// BytesWith returns the size that the set would have with one more member.
func (s *Set) BytesWith(m Member) int {
	bytes := s.Fields.Bytes + s.Wishes.Bytes + len(m.fieldsJSON)
	if s.wishNumbers[m.WishJSON] == 0 {
		bytes += len(m.WishJSON)
	}
	return bytes
}

// Add appends a member.
func (s *Set) Add(m Member) {
	if s.wishNumbers == nil {
		s.wishNumbers = make(map[string]int)
	}
	if s.wishNumbers[m.WishJSON] == 0 {
		s.Wishes.Add(m.WishJSON)
		s.wishNumbers[m.WishJSON] = len(s.Wishes.members)
	}
	s.Requests = append(s.Requests, m.Request)
	s.Fields.Add(`{"wish_number":` + strconv.Itoa(s.wishNumbers[m.WishJSON]) + "," + m.fieldsJSON[len("{"):])
}
