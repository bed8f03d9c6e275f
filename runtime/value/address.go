package value

import (
	"cmp"
	"encoding/binary"
	"errors"
	"net/netip"
)

// IP is an IPv4 or IPv6 address. Unlike netip.Addr it holds no pointer, so the
// collector never scans a column of them. An IPv4 address is the top of Hi.
type IP struct {
	Hi, Lo uint64
	V6     bool
}

// CIDR is a network: its first address and the length of its prefix.
type CIDR struct {
	First IP
	Bits  uint8
}

var errHostBits = errors.New("it has bits set beyond its prefix length")

// IPOf converts an address of the standard library.
func IPOf(addr netip.Addr) IP {
	b := addr.As16()
	if addr.Is4() {
		return IP{Hi: uint64(binary.BigEndian.Uint32(b[12:])) << 32}
	}
	return IP{Hi: binary.BigEndian.Uint64(b[:]), Lo: binary.BigEndian.Uint64(b[8:]), V6: true}
}

// Addr converts ip to an address of the standard library.
func (ip IP) Addr() netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], ip.Hi)
	binary.BigEndian.PutUint64(b[8:], ip.Lo)
	if ip.V6 {
		return netip.AddrFrom16(b)
	}
	return netip.AddrFrom4([4]byte(b[:]))
}

// ParseIP reads an address.
func ParseIP(s string) (IP, error) {
	addr, err := netip.ParseAddr(trimBlanks(s))
	if err != nil || addr.Zone() != "" {
		return IP{}, errSyntax
	}
	return IPOf(addr), nil
}

// ParseCIDR reads a network. A bare address is the network of that address alone.
func ParseCIDR(s string) (CIDR, error) {
	prefix, err := netip.ParsePrefix(trimBlanks(s))
	if err != nil {
		ip, err := ParseIP(s)
		return CIDROfIP(ip), err
	}
	if prefix != prefix.Masked() {
		return CIDR{}, errHostBits
	}
	return CIDR{First: IPOf(prefix.Addr()), Bits: uint8(prefix.Bits())}, nil
}

// CIDROfIP returns the network of one address.
func CIDROfIP(ip IP) CIDR {
	if ip.V6 {
		return CIDR{First: ip, Bits: 128}
	}
	return CIDR{First: ip, Bits: 32}
}

// FirstIP returns the lowest address of a network.
func FirstIP(network CIDR) IP { return network.First }

// LastIP returns the highest address of a network.
func LastIP(network CIDR) IP {
	const ones = ^uint64(0)
	last := network.First
	if !last.V6 {
		last.Hi |= ones >> network.Bits &^ (ones >> 32)
		return last
	}
	last.Hi |= ones >> network.Bits
	last.Lo |= ones >> (max(network.Bits, 64) - 64)
	return last
}

// Within reports whether inner is outer or a part of it.
func Within(inner, outer CIDR) bool {
	return inner.Bits >= outer.Bits && CompareIP(outer.First, inner.First) <= 0 &&
		CompareIP(inner.First, LastIP(outer)) <= 0
}

// Masklen returns the length of a network's prefix.
func Masklen(network CIDR) int32 { return int32(network.Bits) }

// SetMasklen returns the network of so many bits that holds the first address of another.
func SetMasklen(e *Eval, network CIDR, bits int64) CIDR {
	first := network.First.Addr()
	if bits < 0 || bits > int64(first.BitLen()) {
		e.Failf("a prefix of %s has from 0 to %d bits, and not %d", first, first.BitLen(), bits)
		return network
	}
	return CIDR{First: IPOf(netip.PrefixFrom(first, int(bits)).Masked().Addr()), Bits: uint8(bits)}
}

// Unmap returns ::ffff:a.b.c.d as the IPv4 address a.b.c.d, and any other address as it is.
func Unmap(ip IP) IP { return IPOf(ip.Addr().Unmap()) }

// CompareIP orders addresses, IPv4 first.
func CompareIP(a, b IP) int {
	return cmp.Or(CompareBool(a.V6, b.V6), cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo))
}

// CompareCIDR orders networks by first address, the larger network first.
func CompareCIDR(a, b CIDR) int {
	return cmp.Or(CompareIP(a.First, b.First), cmp.Compare(a.Bits, b.Bits))
}

// AppendIP appends an address in its usual form.
func AppendIP(dst []byte, ip IP) []byte { return ip.Addr().AppendTo(dst) }

// AppendCIDR appends a network in its usual form.
func AppendCIDR(dst []byte, network CIDR) []byte {
	return AppendInt(append(AppendIP(dst, network.First), '/'), network.Bits)
}
