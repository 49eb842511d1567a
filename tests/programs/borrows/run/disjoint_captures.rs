#[derive(Debug)]
struct Stats {
    low: i32,
    high: i32,
}

struct Sensor {
    name: String,
    readings: Vec<i32>,
    stats: Stats,
    offset: i32,
}

impl Sensor {
    fn calibrate(&mut self) {
        self.readings.iter_mut().for_each(|r| *r += self.offset);
        self.readings.retain(|r| *r > self.stats.low);
    }
}

fn main() {
    let stats = Stats { low: 0, high: 0 };
    let mut sensor = Sensor { name: "roof".to_string(), readings: vec![], stats, offset: -2 };
    let mut lower = |x: i32| sensor.stats.low = sensor.stats.low.min(x);
    let mut raise = |x: i32| sensor.stats.high = sensor.stats.high.max(x);
    for x in [4, -3, 9, -1, 0] {
        lower(x);
        sensor.readings.push(x);
        raise(x);
    }
    sensor.calibrate();
    // This closure moves only the name.
    let finish = move || sensor.name + "!";
    sensor.offset = 0;
    println!("{:?} {:?} {}", sensor.stats, sensor.readings, sensor.offset);
    println!("{}", finish());
}
