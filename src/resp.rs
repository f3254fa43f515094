//! Replies in RESP, the protocol that Redis speaks.

use redlab_engine::Reply;
use redlab_engine::number::format_double;

use crate::notation::Canvas;

pub fn write_resp2(out: &mut impl Canvas, reply: &Reply) {
    match reply {
        Reply::Status(text) => line(out, b"+", text),
        Reply::Error(error) => line(out, b"-", error.as_bytes()),
        Reply::Integer(number) => header(out, b":", *number),
        Reply::Bulk(text) | Reply::Decimal(text) => bulk(out, text),
        Reply::Double(number) => bulk(out, format_double(*number).as_ref()),
        Reply::Nil => header(out, b"$", -1),
        Reply::NilArray => header(out, b"*", -1),
        Reply::Array(_, items) => {
            header(out, b"*", items.len());
            items.iter().for_each(|item| write_resp2(out, item));
        }
    }
}

fn bulk(out: &mut impl Canvas, text: &[u8]) {
    header(out, b"$", text.len());
    line(out, b"", text);
}

fn header(out: &mut impl Canvas, marker: &[u8], number: impl itoa::Integer) {
    line(out, marker, itoa::Buffer::new().format(number).as_bytes());
}

fn line(out: &mut impl Canvas, marker: &[u8], text: &[u8]) {
    out.put(marker);
    out.put(text);
    out.put(b"\r\n");
}
