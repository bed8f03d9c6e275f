#include "textflag.h"

// MARK turns each of 16 bytes into its own bit of V20, or 0. A byte is in the range if, less first, it is its own minimum with more.
#define MARK(v) \
	VCMEQ V16.B16, v, V4.B16; VCMEQ V17.B16, v, V5.B16; \
	VSUB V18.B16, v, v; VUMIN V19.B16, v, V6.B16; VCMEQ V6.B16, v, v; \
	VORR V4.B16, v, v; VORR V5.B16, v, v; VAND V20.B16, v, v

TEXT ·findWithVectors(SB), NOSPLIT, $0-28
	MOVD words+0(FP), R0
	MOVD text+8(FP), R1
	MOVD count+16(FP), R2
	MOVBU one+24(FP), R3
	VDUP R3, V16.B16
	MOVBU other+25(FP), R3
	VDUP R3, V17.B16
	MOVBU first+26(FP), R3
	VDUP R3, V18.B16
	MOVBU more+27(FP), R3
	VDUP R3, V19.B16
	MOVD $0x8040201008040201, R3
	VDUP R3, V20.D2

loop:
	VLD1.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]
	MARK(V0.B16)
	MARK(V1.B16)
	MARK(V2.B16)
	MARK(V3.B16)

	// Three rounds of adding neighbours leave eight bits in each byte.
	VADDP V1.B16, V0.B16, V0.B16
	VADDP V3.B16, V2.B16, V2.B16
	VADDP V2.B16, V0.B16, V0.B16
	VADDP V0.B16, V0.B16, V0.B16
	VMOV V0.D[0], R3
	MOVD.P R3, 8(R0)
	SUBS $1, R2
	BNE loop
	RET
