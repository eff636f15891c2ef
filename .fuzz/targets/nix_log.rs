//! No log of Nix crashes its reader, and a value that an error quotes is never shown, whatever it
//! holds. The input is a log, and its first line is also the start of that value.
#![no_main]

use ekn::fuzz::nix_log;
use serde_json::json;

const SECRET: &str = "hunter2";

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    nix_log(log);

    let log = String::from_utf8_lossy(log);
    let value = json!(format!(
        "{}{SECRET}",
        log.lines().next().unwrap_or_default()
    ));
    for wording in [
        "cannot coerce <a set> to a string: <{ a = @; }>",
        "expected a set but found <a string>: <@>",
        "a wording of tomorrow has <@> in it",
    ] {
        for [heading, on, off] in [["\x1b[31;1m", "\x1b[35;1m", "\x1b[0m"], [""; 3]] {
            let message = wording.replace('<', on).replace('>', off);
            let message = message.replace('@', &value.to_string());
            let trace = format!("{heading}error:{off}\n  … at a.nix:1:1:\n  1| a = {value};\n\n  ");
            for trace in ["", &trace] {
                let text = format!("{trace}{heading}error:{off} {message}");
                // From the evaluator, from a daemon, and before the structured log starts.
                for log in [
                    json!({ "action": "msg", "level": 0, "msg": text, "raw_msg": message }),
                    json!({ "action": "msg", "level": 0, "msg": text }),
                ]
                .map(|event| format!("@nix {event}"))
                .iter()
                .chain([&text])
                {
                    let shown = nix_log(log.as_bytes()).concat();
                    assert!(
                        !shown.is_empty() && !shown.contains(SECRET),
                        "{log}\n{shown}"
                    );
                }
            }
        }
    }
});
