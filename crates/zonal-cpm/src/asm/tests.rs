use std::process::Command;

use super::{AsmError, Assembly, Section, assemble};

fn assembled(source: &str) -> Result<Assembly, AsmError> {
    assemble(&[Section { name: "test", source: source.into() }])
}

fn problem(source: &str) -> String {
    assembled(source).err().expect("the source is wrong").to_string()
}

#[test]
fn links_what_is_named_or_run_into() {
    let source = "start:\n call used\n ret\nunused:\n nop\nused:\n inc a\nnext:\n ret\nafter:\n ret";
    assert_eq!(assembled(source).unwrap().bytes, [0xcd, 0x04, 0x01, 0xc9, 0x3c, 0xc9]);
}

#[test]
fn conditional_lines_follow_the_linked_routines() {
    let library = "\niflinked first\n call second\nendif\niflinked second\n scf\nendif\n ret\nfirst:\n ret\nsecond:\n ret";
    assert_eq!(assembled(&format!("start:{library}")).unwrap().bytes, [0xc9]);
    let bytes = assembled(&format!("start:\n call first{library}")).unwrap().bytes;
    assert_eq!(bytes, [0xcd, 0x08, 0x01, 0xcd, 0x09, 0x01, 0x37, 0xc9, 0xc9, 0xc9]);
}

#[test]
fn a_branch_is_short_while_it_reaches() {
    let over =
        |gap: usize| assembled(&format!("start:\n br z,.end\n{}.end:\n ret", " nop\n".repeat(gap))).unwrap();
    assert_eq!(over(127).bytes[..2], [0x28, 127]);
    assert_eq!(over(128).bytes[..3], [0xca, 0x83, 0x01]);
}

#[test]
fn quoted_text_is_only_text() {
    assert_eq!(assembled("start:\n db \"a;.b,'\",';',1 ; \"").unwrap().bytes, b"a;.b,';\x01");
}

#[test]
fn mistakes_name_their_line() {
    assert_eq!(problem("start:\n jp nowhere"), "`jp nowhere`: `nowhere` is not defined");
    assert_eq!(problem("start:\n ld a,256\n ret"), "`ld a,256`: 256 is outside -128..=255");
    assert_eq!(problem("start:\n.a:\n.a:\n ret"), "`start.a:`: defined twice");
    for wrong in
        ["sll a", "ld (hl),(hl)", "ld bc,de", "add ix,hl", "sbc ix,de", "jr pe,start", "ld b,(start)"]
    {
        assert!(problem(&format!("start:\n {wrong}")).ends_with("no such instruction"), "{wrong}");
    }
}

/// Tries every mnemonic on every pair of operands, and gives pasmo all that we accept.
#[test]
#[ignore = "needs pasmo"]
fn every_instruction_matches_pasmo() {
    let mnemonics = "ld ex push pop inc dec add adc sub sbc and xor or cp jp call ret jr djnz rlc rrc rl rr sla sra \
        srl bit res set nop rlca rrca rla rra daa cpl scf ccf exx neg ldi ldd ldir lddr cpi cpir cpdr";
    let operands = "a b c d e h l (hl) (bc) (de) (sp) bc de hl sp af af' ix iy (ix) (ix+5) (iy-3) nz z nc po pe p m \
        0 7 (1234h) low(start+259) high(1234h) 2+3*(9-8)|4 .here";
    let single = operands.split_whitespace().map(String::from);
    let double =
        single.clone().flat_map(|first| operands.split_whitespace().map(move |b| format!("{first},{b}")));
    let forms: Vec<String> = [String::new()].into_iter().chain(single).chain(double).collect();
    let mut source = String::from("start:\n");
    let mut count = 0;
    for mnemonic in mnemonics.split_whitespace() {
        for form in forms.iter().filter(|form| form.contains(".here") == matches!(mnemonic, "jr" | "djnz")) {
            if assembled(&format!("start:\n.here:\n {mnemonic} {form}")).is_ok() {
                count += 1;
                source +=
                    &format!(".l{count}:\n {mnemonic} {}\n", form.replace("here", &format!("l{count}")));
            }
        }
    }
    assert!(count > 700, "only {count} instructions");
    let ours = assembled(&source).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.asm"), &ours.listing).unwrap();
    assert!(
        Command::new("pasmo").args(["all.asm", "all.com"]).current_dir(&folder).status().unwrap().success()
    );
    assert_eq!(std::fs::read(folder.path().join("all.com")).unwrap(), ours.bytes);
}
