//! The BDOS calls, with the results and the fatal errors of CP/M 2.2 on a machine whose only drive is A.

use super::fcb::{Fcb, MOST_RECORDS, RECORD};
use super::{COMMAND_TAIL, END_OF_TEXT, Emulator, JUNK, RunError};

const FAILED: u8 = 0xff;
const IO_BYTE: u16 = 3;
/// What fills an unused entry of a directory.
const UNUSED: u8 = 0xe5;

impl Emulator<'_> {
    /// Does the call that the registers ask for, and returns from it.
    pub(super) fn call_bdos(&mut self) -> Result<(), RunError> {
        let Some(result) = self.bdos_function(self.cpu.regs.get_c(), self.cpu.regs.get_de())? else {
            self.cpu.regs.set_pc(0);
            return Ok(());
        };
        let (junk, [low, high]) = (u16::from_le_bytes([JUNK; 2]), result.to_le_bytes());
        let registers = &mut self.cpu.regs;
        registers.set_af(u16::from_le_bytes([JUNK, low]));
        registers.set_hl(result);
        registers.set_bc(u16::from_le_bytes([JUNK, high]));
        registers.set_de(junk);
        // CP/M is 8080 code and leaves these alone, but some machines' BIOS does not.
        registers.set_ix(junk);
        registers.set_iy(junk);
        self.cpu.pop_pc_from_stack(&mut self.bus);
        Ok(())
    }

    /// The call's result, or `None` if it ends the program.
    fn bdos_function(&mut self, function: u8, argument: u16) -> Result<Option<u16>, RunError> {
        let byte = argument as u8;
        self.console.select(self.is_printing_errors())?;
        let mut result = 0;
        match (function, byte) {
            (0, _) => return Ok(None),
            (1, _) => result = self.console.read_key()?,
            (2, _) => self.console.write(byte)?,
            // There is no reader, punch or printer.
            (3, _) => result = END_OF_TEXT,
            (4 | 5, _) => {}
            (6, 0xff) => result = self.console.poll()?,
            (6, 0xfe) | (11, _) => result = self.console.is_key_ready()?.into(),
            (6, _) => self.console.write_directly(byte)?,
            (7, _) => [result] = self.bus.read_block(IO_BYTE),
            (8, _) => self.bus.write_block(IO_BYTE, &[byte]),
            (9, _) => {
                let mut text = self.bus.memory[argument.into()..].iter().take_while(|&&byte| byte != b'$');
                text.try_for_each(|&byte| self.console.write(byte))?;
            }
            (10, _) => {
                let [limit] = self.bus.read_block(argument);
                let Some(line) = self.console.read_line(limit.into())? else { return Ok(None) };
                self.bus.write_block(argument.wrapping_add(1), &[&[line.len() as u8], &line[..]].concat());
            }
            (12, _) => result = 0x22,
            (13, _) => self.transfer_address = COMMAND_TAIL,
            (14, drive) => select(drive)?,
            (18, _) => result = self.next_entry(),
            (15..=23 | 33..=36 | 40, _) => result = self.call_file_system(function, argument)?,
            (24, _) => result = 1,
            // The current drive is A, no drive is read-only, and the user is 0.
            (25 | 29, _) | (32, 0 | 0xff) => {}
            (26, _) => self.transfer_address = argument,
            _ => return Err(RunError::UnknownCall(function)),
        }
        Ok(Some(result.into()))
    }

    /// Returns the call's result code. Whatever the host refuses is that call's ordinary failure.
    fn call_file_system(&mut self, function: u8, address: u16) -> Result<u8, RunError> {
        let mut fcb = Fcb(self.bus.read_block(address));
        if function != 17 || fcb.0[0] != b'?' {
            select(fcb.0[0].saturating_sub(1))?;
        }
        // No file has the empty name.
        let name = fcb.name().unwrap_or_default();
        if matches!(function, 19 | 21 | 23 | 34 | 40)
            && self.disk.matching(&fcb).iter().any(|name| self.disk.is_read_only(name))
        {
            return Err(RunError::Bdos { drive: 'A', cause: "File R/O" });
        }
        let code = |is_done: bool| if is_done { 0 } else { FAILED };
        let result = match function {
            15 => code(self.disk.size(&name).map(|size| fcb.open(size)).is_ok()),
            16 => code(self.disk.size(&name).is_ok()),
            17 => {
                self.found = self
                    .disk
                    .matching(&if fcb.0[0] == b'?' { Fcb::parse("*.*") } else { Fcb(fcb.0) })
                    .into_iter();
                self.next_entry()
            }
            19 => code(
                self.disk.matching(&fcb).iter().filter(|name| self.disk.delete(name).is_ok()).count() > 0,
            ),
            20 | 21 => {
                let result = self.transfer(function == 21, &name, fcb.record());
                fcb.seek(fcb.record() + u64::from(result == 0));
                result
            }
            22 => code(fcb.name().and_then(|name| self.disk.create(&name)).map(|()| fcb.open(0)).is_ok()),
            23 => code(
                self.disk
                    .size(&name)
                    .and(fcb.new_name().name())
                    .and_then(|new| self.disk.rename(&name, &new))
                    .is_ok(),
            ),
            35 | 36 => {
                let size = self.disk.size(&name).unwrap_or(0).div_ceil(RECORD as u64);
                fcb.set_random_record(if function == 35 { size } else { fcb.record() });
                self.bus.write_block(address, &fcb.0);
                0
            }
            _ if fcb.random_record() >= MOST_RECORDS => 6,
            _ => {
                fcb.seek(fcb.random_record());
                self.transfer(function != 33, &name, fcb.record())
            }
        };
        self.bus.write_block(address, &fcb.0[..Fcb::SEQUENTIAL_SIZE]);
        Ok(result)
    }

    /// Moves a record between a file and the program's buffer. Returns 0, 1 past the end, or 2 for a full disk.
    fn transfer(&mut self, writes: bool, name: &str, number: u64) -> u8 {
        if writes {
            return self
                .disk
                .write(name, number, &self.bus.read_block(self.transfer_address))
                .map_or(2, |()| 0);
        }
        let Ok(Some(record)) = self.disk.read(name, number) else { return 1 };
        self.bus.write_block(self.transfer_address, &record);
        0
    }

    /// Puts the next file that a search found in the program's buffer, as the first of four directory entries.
    fn next_entry(&mut self) -> u8 {
        let Some(name) = self.found.next() else { return FAILED };
        let (mut entry, mut entries) = (Fcb::parse(&name), [UNUSED; RECORD]);
        entry.open(self.disk.size(&name).unwrap_or(0));
        entries[..32].copy_from_slice(&entry.0[..32]);
        self.bus.write_block(self.transfer_address, &entries);
        0
    }
}

/// Drive A is 0.
fn select(drive: u8) -> Result<(), RunError> {
    if drive == 0 {
        Ok(())
    } else {
        Err(RunError::Bdos { drive: char::from(b'A' + drive % 16), cause: "Select" })
    }
}
