; Counts the ways to place the queens. `placed` is the list of their columns, latest first.
(define (safe? column distance placed)
  (if (null? placed)
      #t
      (and (not (= (car placed) column))
           (and (not (= (car placed) (+ column distance)))
                (and (not (= (car placed) (- column distance)))
                     (safe? column (+ distance 1) (cdr placed)))))))
(define (columns size row column placed total)
  (if (> column size)
      total
      (columns size row (+ column 1) placed
               (if (safe? column 1 placed) (+ total (rows size (+ row 1) (cons column placed))) total))))
(define (rows size row placed) (if (> row size) 1 (columns size row 1 placed 0)))
(display (rows 12 1 '()))
(newline)
