package booking

import "context"

// A Trade is what two reservations exchange in a [Store.Swap].
type Trade int

// What can be traded. TradeRooms|TradeTimes trades both.
const (
	TradeRooms Trade = 1 << iota
	TradeTimes
)

// Swap makes two live reservations trade rooms, times or both, and returns them.
// They keep their IDs, buffers and deadlines. No third caller can get in between,
// and if either cannot move then neither does.
//
// It is a [Store.MoveAll] of the two, and like that can on rare occasions give [ErrDeadlock].
func (s Store) Swap(ctx context.Context, tx Querier, what Trade, x ID, xVersion Version, y ID, yVersion Version) (Reservation, Reservation, error) {
	version, err := yVersion.arg("p_other_version")
	switch {
	case what < TradeRooms || what > TradeRooms|TradeTimes:
		err = invalid("what", "is not TradeRooms, TradeTimes or both")
	case x == y:
		err = invalid("y", "is the same reservation as x")
	}
	if err != nil {
		return Reservation{}, Reservation{}, err
	}
	pair, err := change[[2]wireReservation](ctx, s, tx, "swap", x, xVersion,
		y.arg("p_other_id"), version, arg("p_trade_rooms", what&TradeRooms != 0), arg("p_trade_times", what&TradeTimes != 0))
	if err != nil {
		return Reservation{}, Reservation{}, err
	}
	return pair[0].reservation(), pair[1].reservation(), nil
}
