//! 64K of plain memory and a count of T-states, with no ports and no interrupts.

use rustzx_z80::Z80Bus;

pub(super) struct Bus {
    pub memory: Box<[u8; 0x10000]>,
    pub t_states: u64,
    pub halted: bool,
}

impl Bus {
    pub fn read_block<const N: usize>(&self, address: u16) -> [u8; N] {
        std::array::from_fn(|offset| self.memory[usize::from(address.wrapping_add(offset as u16))])
    }

    pub fn write_block(&mut self, address: u16, bytes: &[u8]) {
        for (offset, &byte) in bytes.iter().enumerate() {
            self.write_internal(address.wrapping_add(offset as u16), byte);
        }
    }
}

impl Z80Bus for Bus {
    fn read_internal(&mut self, address: u16) -> u8 {
        self.memory[usize::from(address)]
    }

    fn write_internal(&mut self, address: u16, byte: u8) {
        self.memory[usize::from(address)] = byte;
    }

    fn wait_mreq(&mut self, _address: u16, t_states: usize) {
        self.wait_internal(t_states);
    }

    fn wait_no_mreq(&mut self, _address: u16, t_states: usize) {
        self.wait_internal(t_states);
    }

    fn wait_internal(&mut self, t_states: usize) {
        self.t_states += t_states as u64;
    }

    fn read_io(&mut self, _port: u16) -> u8 {
        0xff
    }

    fn write_io(&mut self, _port: u16, _byte: u8) {}

    fn read_interrupt(&mut self) -> u8 {
        0xff
    }

    fn reti(&mut self) {}

    fn halt(&mut self, halted: bool) {
        self.halted = halted;
    }

    fn int_active(&self) -> bool {
        false
    }

    fn nmi_active(&self) -> bool {
        false
    }

    fn pc_callback(&mut self, _address: u16) {}
}
