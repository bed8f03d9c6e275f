package memory

import (
	"math/rand/v2"
	"testing"
)

func TestConsumersStayWithinThePoolAndALateOneFindsRoom(t *testing.T) {
	const limit = 3 << 20
	random := rand.New(rand.NewPCG(1, 2))
	pool := NewPool(limit)
	var held [6]int
	var reservations [len(held)]*Reservation
	for i := range reservations {
		reservations[i] = pool.NewReservation()
	}
	refusals := 0
	for range 10000 {
		i := random.IntN(len(held))
		if want := held[i] + random.IntN(limit/16); reservations[i].TryResize(want) {
			held[i] = want
		} else {
			refusals++
			held[i] = 0
			reservations[i].Release()
		}
		sum := 0
		for _, bytes := range held {
			sum += bytes
		}
		if pool.Reserved() != sum || sum >= pool.capacity() {
			t.Fatalf("the consumers hold %v, and the pool has reserved %d of %d", held, pool.Reserved(), limit)
		}
		if late := pool.NewReservation(); late.allowance() < limit/100 {
			t.Fatalf("the consumers hold %v, which leaves %d for another", held, late.allowance())
		}
	}
	if refusals == 0 {
		t.Error("no consumer had to spill")
	}
}

func TestAConsumerGivesWayToOthers(t *testing.T) {
	pool := NewPool(1200)
	first := pool.NewReservation()
	if !first.TryResize(400) || first.TryResize(401) {
		t.Fatal("a consumer that is alone does not get a third of the limit")
	}
	buffers, count := pool.Reserve(50, 1, 100)
	if count != 4 || first.TryResize(400) || !first.TryResize(300) {
		t.Errorf("after %d buffers, the pool has reserved %d", count, pool.Reserved())
	}
	buffers.Release()
	if !first.TryResize(400) {
		t.Error("the room of the buffers was not given back")
	}
}

func TestBuffersGetTheirLeastWhateverThePoolHas(t *testing.T) {
	pool := NewPool(0)
	if _, count := pool.Reserve(50, 2, 100); count != 2 || pool.Reserved() != 100 {
		t.Errorf("%d buffers have reserved %d", count, pool.Reserved())
	}
}

func TestASmallReservationLeavesMoreForOthers(t *testing.T) {
	pool := NewPool(900)
	small := pool.NewSmallReservation()
	if small.TryResize(201) || !small.TryResize(200) || !pool.NewReservation().TryResize(200) {
		t.Errorf("the pool has reserved %d", pool.Reserved())
	}
}
