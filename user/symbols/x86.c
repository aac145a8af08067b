// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/x86.h"

#define MAX_LENGTH 15
#define REX_W 8

/*
 * What follows each opcode, sixteen to a row:
 *   .  nothing       m  ModRM                 p  it is a prefix      x  not known
 *   b  one byte      B  ModRM and one byte    w  two bytes           e  three bytes
 *   z  two or four   Z  ModRM and two or four v  two, four or eight  a  an address
 *   d  four bytes    t, T  as B and Z if the operation is TEST, and otherwise as m
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "pppppppppppppppp"
				     "................"
				     "xxxmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZe.xx.bxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbbbbbddxb...."
				     "p.pp..tT......mm";
static const char two_byte_forms[] = "mmmmx.....x.xmxx"
				     "mmmmmmmmmmmmmmmm"
				     "xxxxxxxxmmmmmmmm"
				     "......x.xxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmxxmmmm"
				     "dddddddddddddddd"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmxx...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

struct decoding {
	u8 bytes[3 * MAX_LENGTH]; /* padded, so that only the final length needs a check */
	u32 at;
	u8 rex, map, opcode, modrm, sib;
	bool has_short_operand, has_short_address, is_vector, has_notrack, has_refused_prefix;
};

static void read_prefixes(struct decoding *d)
{
	while (d->at < MAX_LENGTH && one_byte_forms[d->bytes[d->at]] == 'p') {
		u8 prefix = d->bytes[d->at++];

		d->rex = prefix >> 4 == 4 ? prefix : 0;
		d->has_short_operand |= prefix == 0x66;
		d->has_short_address |= prefix == 0x67;
		d->has_notrack |= prefix == 0x3e;
		/* The kernel steps over no LOCK, and no override by ES, CS, SS or DS. */
		d->has_refused_prefix |= prefix == 0xf0 || (prefix & 0xe7) == 0x26;
	}
	d->has_short_operand &= !(d->rex & REX_W);
}

/* Returns its form. */
static int read_opcode(struct decoding *d)
{
	u8 first = d->bytes[d->at++], second = d->bytes[d->at];

	d->is_vector = first == 0xc4 || first == 0xc5 || first == 0x62;
	if (d->is_vector) {
		d->map = first == 0xc5 ? 1 : second & (first == 0x62 ? 7 : 31);
		d->at += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
	} else if (first == 0x0f) {
		d->map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
		d->at += d->map > 1;
	} else {
		d->opcode = first;
		return first == 0x8f && second & 0x38 ? 'x' : one_byte_forms[first]; /* AMD's XOP */
	}
	d->opcode = d->bytes[d->at++];
	switch (d->map) {
	case 1:
		if (d->is_vector)
			return d->opcode == 0x77		  ? '.'
			       : two_byte_forms[d->opcode] == 'B' ? 'B'
								  : 'm';
		return d->opcode == 0x78 ? 'x' : two_byte_forms[d->opcode];
	case 2:
	case 5:
	case 6:
		return 'm';
	case 3:
		return 'B';
	default:
		return 'x';
	}
}

static void read_modrm(struct decoding *d)
{
	u8 mode, base;

	d->modrm = d->bytes[d->at++];
	mode = d->modrm >> 6;
	base = d->modrm & 7;
	if (mode != 3 && base == 4) {
		d->sib = d->bytes[d->at++];
		base = d->sib & 7;
	}
	if (mode == 1)
		d->at += 1;
	else if (mode == 2 || (mode == 0 && base == 5))
		d->at += 4;
}

static u32 immediate_size(const struct decoding *d, int form)
{
	u32 operand = d->has_short_operand ? 2 : 4;
	bool is_test = (d->modrm >> 3 & 7) < 2;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return d->rex & REX_W ? 8 : operand;
	case 'a':
		return d->has_short_address ? 4 : 8;
	case 't':
		return is_test;
	case 'T':
		return is_test ? operand : 0;
	default:
		return 0;
	}
}

static enum x86_kind kind_of(const struct decoding *d)
{
	u8 operation = d->modrm >> 3 & 7;

	if (d->map)
		return d->map == 1 && !d->is_vector && d->opcode >> 4 == 8 ? X86_BRANCH : X86_OTHER;
	switch (d->opcode) {
	case 0xc2:
	case 0xc3:
		return X86_RETURN;
	case 0xe9:
	case 0xeb:
		return X86_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return X86_BRANCH;
	case 0xe8:
		return X86_CALL;
	case 0x63: /* movslq (base,index,4) */
		return d->sib >> 6 == 2 ? X86_TABLE_LOAD : X86_OTHER;
	case 0xff:
		if (operation != 4)
			return operation == 2 ? X86_CALL : X86_OTHER;
		/* jmp *table(,index,8) */
		return d->has_notrack || (d->modrm == 0x24 && (d->sib & 0xc7) == 0xc5)
			       ? X86_TABLE_JUMP
			       : X86_INDIRECT_JUMP;
	default:
		return X86_OTHER;
	}
}

bool x86__decode(const u8 *code, size_t size, struct x86_instruction *instruction)
{
	struct decoding d = {};
	int form;

	size = MIN(size, MAX_LENGTH);
	memcpy(d.bytes, code, size);
	read_prefixes(&d);
	form = read_opcode(&d);
	if (strchr("mBZtT", form))
		read_modrm(&d);
	*instruction = (struct x86_instruction){
		.kind = kind_of(&d),
		.length = d.at + immediate_size(&d, form),
		/* Some kernels step over a vector instruction as if it were a jump or a NOP. */
		.can_be_probed = !d.has_refused_prefix && !d.is_vector,
	};
	if (form == 'd')
		memcpy(&instruction->distance, d.bytes + d.at, sizeof(instruction->distance));
	else if (form == 'b')
		instruction->distance = (d.bytes[d.at] ^ 0x80) - 0x80;
	/* Makers disagree on the length of a jump with a short operand. */
	return form != 'x' && form != 'p' && !(form == 'd' && d.has_short_operand) &&
	       instruction->length <= size;
}
