;; For GIMP 2.10: joins a list of overlapping scans into one picture, and returns how many it could not place.
(define (join-scans files result-file)
  (let ((image (car (gimp-file-load RUN-NONINTERACTIVE (car files) (car files)))))
    (for-each (lambda (file) (gimp-image-insert-layer image (car (gimp-file-load-layer RUN-NONINTERACTIVE image file)) 0 0))
              (cdr files))
    (let* ((results (plug-in-correlate-align RUN-NONINTERACTIVE image (car (gimp-image-get-active-layer image)) -1
                                             "visible" "rigid" "mosaic" 0 0.1 "transform" "all" "auto"))
           (skipped (vector->list (list-ref results 5))))
      (for-each (lambda (layer) (gimp-image-remove-layer image layer)) skipped)
      (gimp-file-save RUN-NONINTERACTIVE image (car (gimp-image-flatten image)) result-file result-file)
      (gimp-image-delete image)
      (length skipped))))
