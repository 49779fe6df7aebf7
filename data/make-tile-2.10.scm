;; For GIMP 2.10: saves a seamless tile of a texture, and returns its lattice.
(define (make-tile texture-file size result-file)
  (let* ((image (car (gimp-file-load RUN-NONINTERACTIVE texture-file texture-file)))
         (layer (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE)))
         (results (plug-in-correlate-tile RUN-NONINTERACTIVE image layer size "even" "auto"))
         (tile-image (car (gimp-item-get-image (car results)))))
    (gimp-file-save RUN-NONINTERACTIVE tile-image (car results) result-file result-file)
    (for-each gimp-image-delete (list image tile-image))
    (list-ref results 2)))
