trait Named {
    fn name(&self) -> &str {
        "shape"
    }
}

trait Shape: Named {
    const SIDES: u32;

    fn lengths(&mut self) -> &mut [u32];

    fn scale(&mut self, by: u32) -> u32 {
        let mut around = 0;
        for length in self.lengths() {
            *length *= by;
            around += *length;
        }
        around
    }
}

struct Triangle([u32; 3]);

struct Plot<'a> {
    owner: String,
    fences: &'a mut [u32; 4],
}

impl Named for Triangle {}

impl Named for Plot<'_> {
    fn name(&self) -> &str {
        &self.owner
    }
}

impl Shape for Triangle {
    const SIDES: u32 = 3;

    fn lengths(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

impl Shape for Plot<'_> {
    const SIDES: u32 = 4;

    fn lengths(&mut self) -> &mut [u32] {
        self.fences
    }
}

fn report<S: Shape>(mut shape: S) {
    let around = shape.scale(2);
    println!("{:<8}|{:>3}|{:>4}", shape.name(), S::SIDES, around);
}

fn main() {
    let mut fences = [5, 9, 6, 9];
    report(Triangle([3, 4, 5]));
    report(Plot { owner: "Noor".into(), fences: &mut fences });
    println!("{:?}", fences);
}
