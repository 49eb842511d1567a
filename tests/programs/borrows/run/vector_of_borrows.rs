#[derive(Debug)]
struct Account {
    id: u8,
    balance: i64,
}

fn overdrawn(accounts: &mut [Account]) -> Vec<&mut Account> {
    accounts.iter_mut().filter(|a| a.balance < 0).collect()
}

fn main() {
    let (mut a, mut b, mut c) = (30, 10, 20);
    let mut borrows = vec![&mut a, &mut b];
    borrows.push(&mut c);
    borrows.sort();
    for (rank, x) in borrows.iter_mut().enumerate() {
        **x += rank;
    }
    let largest = borrows.pop().unwrap();
    *borrows[0] += *largest;
    *largest = 0;
    println!("{a} {b} {c}");

    let mut accounts: Vec<Account> = (1..6).map(|id| Account { id, balance: id as i64 * 17 % 11 - 7 }).collect();
    let mut debtors = overdrawn(&mut accounts);
    debtors.sort_by(|x, y| x.balance.cmp(&y.balance));
    let mut fund = 8;
    for debtor in debtors {
        let gift = (-debtor.balance).min(fund);
        debtor.balance += gift;
        fund -= gift;
    }
    println!("{:?}", accounts);
}
