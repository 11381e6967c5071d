package calendar

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A *time.Location has no JSON form of its own: it would be written as {} and read
// back as UTC. So the JSON of a Rule or Hours has its Zone as an IANA name.

// MarshalJSON writes the fields of r, with Zone as its IANA name. A zone that
// could not be loaded again by that name, such as [time.Local], is an error.
//
// As with [time.Time], a struct that embeds a Rule or [Hours] inherits these methods,
// so its other fields are left out of the JSON. Use a named field instead of embedding.
func (r Rule) MarshalJSON() ([]byte, error) {
	return json.Marshal(ruleJSON{ruleFields: (*ruleFields)(&r), Zone: zoneName{&r.Zone}})
}

// UnmarshalJSON reads what MarshalJSON writes. An unknown field is an error.
func (r *Rule) UnmarshalJSON(data []byte) error {
	return decode(data, &ruleJSON{ruleFields: (*ruleFields)(r), Zone: zoneName{&r.Zone}})
}

// MarshalJSON writes the fields of h, with Zone as for a [Rule].
func (h Hours) MarshalJSON() ([]byte, error) {
	return json.Marshal(hoursJSON{hoursFields: (*hoursFields)(&h), Zone: zoneName{&h.Zone}})
}

// UnmarshalJSON reads what MarshalJSON writes. An unknown field is an error.
func (h *Hours) UnmarshalJSON(data []byte) error {
	return decode(data, &hoursJSON{hoursFields: (*hoursFields)(h), Zone: zoneName{&h.Zone}})
}

// decode refuses an unknown field. A misspelt "To" would otherwise be read as midnight, and keep a shop open all night.
func decode[T ruleJSON | hoursJSON](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if quoted, unknown := strings.CutPrefix(fmt.Sprint(err), "json: unknown field "); unknown { // this error has no type
		return invalid(strings.Trim(quoted, `"`), "is not a known field; check its spelling")
	}
	return err
}

// The fields types lack the methods above, and the outer Zone hides theirs.
type (
	ruleFields Rule
	ruleJSON   struct {
		Zone zoneName
		*ruleFields
	}

	hoursFields Hours
	hoursJSON   struct {
		Zone zoneName
		*hoursFields
	}
)

// A zoneName reads and writes a Zone field as a name, or as null for nil.
type zoneName struct{ zone **time.Location }

func (z zoneName) MarshalJSON() ([]byte, error) {
	zone := *z.zone
	if zone == nil {
		return []byte("null"), nil
	}
	loaded, err := loadZone(zone.String())
	if err != nil {
		return nil, err
	}
	// A fixed zone may have borrowed a name, such as "CET", whose clocks change.
	for _, month := range []time.Month{time.January, time.July} {
		if t := time.Date(2025, month, 1, 0, 0, 0, 0, time.UTC); offset(t, zone) != offset(t, loaded) {
			return nil, invalid("Zone", "does not have the same offsets as the IANA zone of the same name, "+zone.String())
		}
	}
	return json.Marshal(zone.String())
}

func (z zoneName) UnmarshalJSON(data []byte) (err error) {
	var name *string
	if json.Unmarshal(data, &name) != nil {
		return invalid("Zone", `is not a name such as "Europe/Berlin"`)
	}
	if *z.zone = nil; name != nil {
		*z.zone, err = loadZone(*name)
	}
	return err
}

// loadZone refuses the names that time.LoadLocation reads as UTC, or as this process's zone.
func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, invalid("Zone", "has no IANA name such as Europe/Berlin: "+strconv.Quote(name))
	}
	return zone, nil
}
