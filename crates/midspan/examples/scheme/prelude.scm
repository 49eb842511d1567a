; What is not worth a rule in the compiler.
(define (list . all) all)
(define (fold-left f sum all) (if (null? all) sum (fold-left f (f sum (car all)) (cdr all))))
(define (map f all) (if (null? all) '() (cons (f (car all)) (map f (cdr all)))))
(define (append first second) (if (null? first) second (cons (car first) (append (cdr first) second))))
(define (newline) (display "\n"))
