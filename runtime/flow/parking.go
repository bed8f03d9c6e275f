package flow

// Parking is what the stages of a worker know of the joins that park their misses. Those are known by the numbers of
// their lots.
type Parking struct {
	// MayPark is set for each join that may park rows of the batch at hand. Any other takes a miss as final.
	MayPark map[int]bool
	// Resumed is nil unless the batch has rows that were parked, and so are to be asked for past the cache.
	Resumed any
}

// ToPark is the reason of a reject that only takes a row out of its batch. The message is the number of its lot.
const ToPark Reason = "parked"

// Parked is a row of the stream on its way to a lot.
type Parked struct {
	Lot int
	// Tries counts the times that it has been asked for again.
	Tries int
	Place Place
	// Text is what a reject of it would show, and Values has the rows that the earlier steps have made of it.
	Text   string
	Values []byte
}
