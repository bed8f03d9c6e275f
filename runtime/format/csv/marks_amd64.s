#include "textflag.h"

// SPREAD fills a vector with the byte that the low four of AX repeat.
#define SPREAD(to) MOVL AX, to; PSHUFD $0, to, to

// MARK adds to BX the bits of sixteen bytes.
#define MARK(offset) \
	MOVOU offset(SI), X4; MOVO X4, X5; MOVO X4, X6; MOVO X4, X7; \
	PCMPEQB X0, X4; PCMPEQB X1, X5; PCMPEQB X2, X6; PCMPEQB X3, X7; \
	POR X5, X4; POR X7, X6; POR X6, X4; \
	PMOVMSKB X4, AX; SHLQ $offset, AX; ORQ AX, BX

// func marks(text *[64]byte, separator byte) uint64
TEXT ·marks(SB), NOSPLIT, $0-24
	MOVQ text+0(FP), SI
	MOVBLZX separator+8(FP), AX
	IMUL3L $0x01010101, AX, AX
	SPREAD(X0)
	MOVL $0x22222222, AX
	SPREAD(X1)
	MOVL $0x0A0A0A0A, AX
	SPREAD(X2)
	MOVL $0x0D0D0D0D, AX
	SPREAD(X3)
	XORL BX, BX
	MARK(0)
	MARK(16)
	MARK(32)
	MARK(48)
	MOVQ BX, ret+16(FP)
	RET
