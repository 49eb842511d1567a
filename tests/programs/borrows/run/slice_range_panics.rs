struct Frames<'a> {
    bytes: &'a [u8],
}

impl<'a> Iterator for Frames<'a> {
    type Item = &'a [u8];

    // The first byte of a frame gives its length.
    fn next(&mut self) -> Option<&'a [u8]> {
        let end = 1 + *self.bytes.first()? as usize;
        let body = &self.bytes[1..end];
        self.bytes = &self.bytes[end..];
        Some(body)
    }
}

fn checksum(body: &[u8]) -> u8 {
    body.iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte))
}

fn main() {
    let bytes = [2, 200, 100, 0, 3, 1, 2, 3, 2, 9, 9];
    for len in [11, 10] {
        let frames = Frames { bytes: &bytes[..len] };
        for body in frames {
            println!("{:?} {}", body, checksum(body));
        }
        println!("read {len} bytes");
    }
}
