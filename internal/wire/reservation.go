package wire

// Details are the SQL type details. The server sends back only the Description and the buffers.
type Details struct {
	Description
	BufferBefore int64       `json:"buffer_before,omitzero"`
	BufferAfter  int64       `json:"buffer_after,omitzero"`
	RoomBuffers  RoomBuffers `json:"room_buffers,omitzero"`
	Hold         int64       `json:"hold,omitzero"`
	Key          string      `json:"key,omitzero"`
	Digest       string      `json:"digest,omitzero"`
	SortedDigest string      `json:"sorted_digest,omitzero"`
}

// A Description is the details that a reservation only keeps for the application. Stored digests
// depend on its JSON, so a new field goes last and needs omitzero, and no field may be renamed.
type Description struct {
	Title    string `json:"title,omitzero"`
	Owner    string `json:"owner,omitzero"`
	Ref      string `json:"ref,omitzero"`
	Metadata string `json:"metadata,omitzero"`
}

// A Buffer is time before and after a range.
type Buffer struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

// RoomBuffers are buffers by room.
type RoomBuffers map[string]Buffer

// A Reservation is what the SQL function reservations_json returns.
type Reservation struct {
	ID        int64    `json:"id"`
	Version   int32    `json:"version"`
	Status    string   `json:"status"`
	Tenant    string   `json:"tenant"`
	Rooms     []string `json:"rooms"`
	Stock     string   `json:"stock"`
	Quantity  int      `json:"quantity"`
	During    Range    `json:"during"`
	HeldUntil *Instant `json:"held_until"`
	CreatedAt Instant  `json:"created_at"`
	ChangedAt *Instant `json:"changed_at"` // nil in a first version
	Details   Details  `json:"details"`
	Series    int64    `json:"series"`
	Replayed  bool     `json:"replayed"`
}

// A Conflict is what the SQL function blocker_json returns.
type Conflict struct {
	Room   string `json:"room"`
	During Range  `json:"during"`
	With   int64  `json:"with"`
}

// A Clash is a date of a series, and what is in its way.
type Clash struct {
	Date     Range    `json:"date"`
	Conflict Conflict `json:"conflict"`
}
