// RUN: gemm-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{"tile.target" must be a string}}
module attributes {tile.target = 90} {}

// -----

// expected-error @below {{unknown attribute "tile.targets"}}
module attributes {tile.targets = "sm_80"} {}

// -----

// expected-error @below {{unknown attribute "tile.writen"}}
func.func private @f(memref<8x8xf32> {tile.writen})

// -----

// expected-error @below {{"tile.written" takes no value, and marks a memref}}
func.func private @f(memref<8x8xf32> {tile.written = false})

// -----

// expected-error @below {{"tile.written" takes no value, and marks a memref}}
func.func private @f(f32 {tile.written})

// -----

// expected-error @below {{this tile IR has version 2 : i64, but this compiler reads version 1}}
module attributes {tile.version = 2} {}

// -----

// expected-error @below {{this tile IR has version "1"}}
module attributes {tile.version = "1"} {}

// -----

// expected-error @below {{'cluster' takes 2 sizes, not 3}}
func.func private @f() attributes {a = #tile.schedule<cluster = [1, 1, 1]>}

// -----

// expected-error @below {{'cluster' takes values from 1 to 8, not 9}}
func.func private @f() attributes {a = #tile.schedule<cluster = [1, 9]>}

// -----

// expected-error @below {{'block' takes 3 sizes, not 2}}
func.func private @f() attributes {a = #tile.schedule<block = [64, 64]>}

// -----

// expected-error @below {{'block' takes values from 1 to 1024, not 0}}
func.func private @f() attributes {a = #tile.schedule<block = [64, 64, 0]>}

// -----

// expected-error @below {{'warp' takes values from 1 to 1024, not -16}}
func.func private @f() attributes {a = #tile.schedule<warp = [-16, 8]>}

// -----

// expected-error @below {{'epilogue' takes 2 sizes, not 0}}
func.func private @f() attributes {a = #tile.schedule<epilogue = []>}

// -----

// expected-error @below {{'stages' takes values from 1 to 32, not 33}}
func.func private @f() attributes {a = #tile.schedule<stages = 33>}

// -----

// expected-error @below {{'group' takes values from 1 to 1024, not 0}}
func.func private @f() attributes {a = #tile.schedule<group = 0>}

// -----

// expected-error @below {{duplicate or unknown struct parameter name: stage}}
func.func private @f() attributes {a = #tile.schedule<stage = 3>}

// -----

// expected-error @below {{expected as many strides as sizes}}
func.func private @f() attributes {a = #tile.fragment<threads = (4, 8):([0, 1]), values = ():()>}

// -----

// expected-error @below {{a size or stride is out of range}}
func.func private @f() attributes {a = #tile.fragment<threads = (0):([0, 1]), values = ():()>}

// -----

// expected-error @below {{a size or stride is out of range}}
func.func private @f() attributes {a = #tile.fragment<threads = (4):([-1, 0]), values = ():()>}

// -----

// expected-error @below {{a size or stride is out of range}}
func.func private @f() attributes {a = #tile.fragment<threads = (256, 256):([1, 0], [0, 1]), values = ():()>}

// -----

// expected-error @below {{expected 'values'}}
func.func private @f() attributes {a = #tile.fragment<threads = (4):([1, 0]), registers = ():()>}

// -----

// expected-error @below {{a fragment must hold each element of a tile once}}
func.func private @f() attributes {a = #tile.fragment<threads = (4):([2, 0]), values = ():()>}

// -----

// expected-error @below {{a fragment must hold each element of a tile once}}
func.func private @f() attributes {a = #tile.fragment<threads = (4):([1, 0]), values = (2):([0, 0])>}

// -----

// expected-error @below {{a buffer has two dimensions}}
func.func private @f(!tile.buffer<8x8x8xf16, row_major, swizzle = 16>)

// -----

// expected-error @below {{a buffer cannot hold 'i4'}}
func.func private @f(!tile.buffer<8x32xi4, row_major, swizzle = 16>)

// -----

// expected-error @below {{a buffer's sizes lie between 1 and 65535}}
func.func private @f(!tile.buffer<0x8xf16, row_major, swizzle = 16>)

// -----

// expected-error @below {{expected one of [column_major, row_major]}}
func.func private @f(!tile.buffer<8x8xf16, diagonal, swizzle = 16>)

// -----

// expected-error @below {{the swizzle is 16, 32, 64 or 128 bytes, not 256}}
func.func private @f(!tile.buffer<8x128xf16, row_major, swizzle = 256>)

// -----

// expected-error @below {{an atom is 16, 32 or 64 bytes and no wider than the swizzle, not 8}}
func.func private @f(!tile.buffer<8x64xf16, row_major, swizzle = 128, atom = 8>)

// -----

// expected-error @below {{an atom is 16, 32 or 64 bytes and no wider than the swizzle, not 64}}
func.func private @f(!tile.buffer<8x64xf16, row_major, swizzle = 32, atom = 64>)

// -----

// expected-error @below {{panels of 32 bytes do not divide a contiguous dimension of 48 bytes}}
func.func private @f(!tile.buffer<24x64xf16, column_major, swizzle = 32>)

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
// expected-error @below {{a ring has from 1 to 32 slots, not 0}}
func.func private @f(!tile.ring<0 x [!buffer]>)

// -----

// expected-error @below {{a ring's slots hold buffers}}
func.func private @f(!tile.ring<2 x [f32]>)
