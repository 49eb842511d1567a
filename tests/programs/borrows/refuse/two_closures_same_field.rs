struct Score {
    home: u32,
    away: u32,
}

fn main() {
    let mut score = Score { home: 0, away: 0 };
    let mut goal = || score.home += 1;
    let mut draw = || score.home = score.away;
    goal();
    draw();
}
