;; For GIMP 2.10: hides every copy of a pattern under other parts of the picture, and returns how many there were.
(define (heal-copies scene-file pattern-file result-file)
  (let* ((open (lambda (file) (car (gimp-file-load RUN-NONINTERACTIVE file file))))
         (image (open scene-file))
         (pattern-image (open pattern-file))
         (layer (car (gimp-image-flatten image)))
         (pattern (car (gimp-image-merge-visible-layers pattern-image CLIP-TO-IMAGE)))
         (results (plug-in-correlate-replace RUN-NONINTERACTIVE image layer pattern -1
                                             "normalized" 0.8 1000 1 0 1 FALSE "match" "auto")))
    (gimp-file-save RUN-NONINTERACTIVE image (car (gimp-image-flatten image)) result-file result-file)
    (for-each gimp-image-delete (list image pattern-image))
    (/ (vector-length (list-ref results 2)) 5)))
