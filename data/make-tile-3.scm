;; For GIMP 3: saves a seamless tile of a texture, and returns its lattice.
(define (make-tile texture-file size result-file)
  (let* ((image (car (gimp-file-load RUN-NONINTERACTIVE texture-file)))
         (layer (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE)))
         (results (plug-in-correlate-tile #:image image #:drawables (vector layer) #:size size))
         (tile-image (car (gimp-item-get-image (car results)))))
    (gimp-file-save RUN-NONINTERACTIVE tile-image result-file -1)
    (for-each gimp-image-delete (list image tile-image))
    (list-ref results 1)))
